suites += {
  'name': 'host',
  'sources': files('host_test.cpp'),
  'dependencies': [tools_dep, emulation_parts_dep],
}
