tool_sources += files('route_output.cpp', 'verdict_output.cpp')
