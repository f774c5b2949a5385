engine_sources += files('dragonfly.cpp', 'order.cpp')
