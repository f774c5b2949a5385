suites += {
  'name': 'simulation',
  'sources': files('model_test.cpp', 'schemes_test.cpp'),
  'dependencies': verify_support_dep,
}
