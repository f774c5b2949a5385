engine_sources += files('layers.cpp', 'pair_layers.cpp')
