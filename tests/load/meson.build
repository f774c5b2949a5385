suites += {'name': 'load', 'sources': files('load_test.cpp'), 'dependencies': verify_support_dep}
