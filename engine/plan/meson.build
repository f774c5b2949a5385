engine_sources += files('lane_plan.cpp')
subdir('dragonfly')
subdir('hiry')
