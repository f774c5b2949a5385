suites += {'name': 'topology', 'sources': files('generators_test.cpp')}
