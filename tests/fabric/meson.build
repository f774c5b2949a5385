suites += {'name': 'fabric', 'sources': files('fabric_test.cpp')}
