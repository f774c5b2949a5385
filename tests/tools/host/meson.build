suites += {'name': 'host', 'sources': files('host_test.cpp'), 'dependencies': tools_dep}
