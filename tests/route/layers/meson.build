suites += {'name': 'layers', 'sources': files('layers_test.cpp')}
