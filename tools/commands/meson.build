foreach name : [
  'route', 'check', 'trace', 'analyze', 'inspect', 'generate', 'emulate', 'audit', 'doctor',
  'simulate', 'experiment', 'benchmark',
]
  if fs.exists(name + '.cpp')
    tool_sources += files(name + '.cpp')
  endif
endforeach
