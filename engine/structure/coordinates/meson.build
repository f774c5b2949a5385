engine_sources += files('levels.cpp')
