suites += {
  'name': 'route-command',
  'sources': files('route_command_test.cpp'),
  'dependencies': verify_support_dep,
}
