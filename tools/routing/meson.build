tool_sources += files('routing_folder.cpp')
