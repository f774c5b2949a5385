tool_sources += files(
  'analyze.cpp',
  'audit.cpp',
  'benchmark.cpp',
  'check.cpp',
  'doctor.cpp',
  'emulate.cpp',
  'experiment.cpp',
  'generate.cpp',
  'inspect.cpp',
  'route.cpp',
  'simulate.cpp',
  'trace.cpp',
)
