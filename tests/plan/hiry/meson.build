suites += {'name': 'hiry', 'sources': files('coordinates_test.cpp', 'hiry_test.cpp')}
