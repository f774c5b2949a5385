gtest_dep = [dependency('gtest_main'), dependency('gmock')]
subdir('support')

# Each folder adds its suites: {'name': ..., 'sources': files(...)}, and optionally 'dependencies'.
suites = []
foreach folder : [
  'fabric', 'formats', 'topology', 'structure', 'plan', 'plan/hiry', 'verify', 'load', 'route',
  'route/layers', 'route/transition', 'simulation', 'plugin', 'tools/route', 'tools/check',
  'tools/generate', 'tools/report', 'tools/emulation', 'tools/host', 'tools/simulate',
]
  subdir(folder)
endforeach

foreach suite : suites
  program = executable(
    suite['name'] + '-test',
    suite['sources'],
    dependencies: [test_support_dep, suite.get('dependencies', [])],
    override_options: ['optimization=0'],
  )
  test(suite['name'], program, protocol: 'gtest', timeout: 600, depends: [laneshift_command, plugin_module])
endforeach

subdir('fuzz')
