engine_sources += files('lattice.cpp', 'lattice_axes.cpp', 'levels.cpp')
