suites += {
  'name': 'generate',
  'sources': files('commands_test.cpp', 'inspection_test.cpp'),
  'dependencies': [tools_dep],
}
