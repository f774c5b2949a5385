suites += {
  'name': 'report',
  'sources': files('report_test.cpp', '../../verify/random_tables.cpp'),
  'dependencies': [tools_dep],
}
