engine_sources += files(
  'cliques.cpp',
  'fit.cpp',
  'graph.cpp',
  'groups.cpp',
  'hyperx.cpp',
  'leaves_and_spines.cpp',
  'regroup.cpp',
  'rows_and_columns.cpp',
)
subdir('coordinates')
