suites += {'name': 'verify', 'sources': files('verify_test.cpp', 'naive_model.cpp', 'random_tables.cpp')}
