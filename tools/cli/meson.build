tool_sources += files('command_line.cpp', 'console.cpp')
tool_deps += dependency('CLI11')
