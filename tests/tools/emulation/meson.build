suites += {
  'name': 'emulation',
  'sources': files('emulator_test.cpp'),
  'dependencies': tools_dep,
}
