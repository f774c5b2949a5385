suites += {'name': 'hiry', 'sources': files('hiry_test.cpp')}
