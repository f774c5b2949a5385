suites += {
  'name': 'check',
  'sources': files('check_test.cpp'),
  'dependencies': [tools_dep, verify_support_dep],
}
