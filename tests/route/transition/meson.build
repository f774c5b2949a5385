suites += {'name': 'transition', 'sources': files('transition_test.cpp')}
