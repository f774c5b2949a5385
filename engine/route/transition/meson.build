engine_sources += files('correspondence.cpp', 'transition.cpp', 'tree_stager.cpp')
