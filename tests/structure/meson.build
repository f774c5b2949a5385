suites += {'name': 'structure', 'sources': files('groups_test.cpp')}
