engine_sources += files()
subdir('layers')
subdir('transition')
