suites += {'name': 'plan', 'sources': files('lane_plan_test.cpp')}
