suites += {
  'name': 'simulation',
  'sources': files('../verify/random_tables.cpp', 'model_test.cpp', 'schemes_test.cpp'),
}
