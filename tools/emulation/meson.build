tool_sources += files('emulator.cpp', 'engines.cpp', 'subnet_manager.cpp')
