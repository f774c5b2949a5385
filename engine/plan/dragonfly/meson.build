engine_sources += files('dragonfly.cpp', 'order.cpp', 'relay_plan.cpp')
