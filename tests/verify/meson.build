verify_support_dep = declare_dependency(
  link_with: static_library(
    'verify-support',
    files('ibdmchk.cpp', 'random_tables.cpp'),
    dependencies: test_support_dep,
    override_options: ['optimization=1'],
  ),
)
suites += {
  'name': 'verify',
  'sources': files('naive_model.cpp', 'verify_test.cpp'),
  'dependencies': verify_support_dep,
}
