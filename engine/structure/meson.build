engine_sources += files()
subdir('coordinates')
