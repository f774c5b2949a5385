engine_sources += files('bandwidth.cpp', 'distances.cpp', 'quality.cpp', 'tree_order.cpp')
