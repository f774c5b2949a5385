suites += {
  'name': 'emulation',
  'sources': files('audit_test.cpp', 'emulate_test.cpp', 'emulator_test.cpp'),
  'dependencies': [tools_dep, verify_support_dep],
}
