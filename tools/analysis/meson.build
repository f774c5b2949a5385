tool_sources += files('input.cpp', 'route_output.cpp', 'verdict_output.cpp')
