engine_sources += files(
  'fabric.cpp', 'fmt_instance.cpp', 'large_table.cpp', 'lids.cpp', 'names.cpp', 'node.cpp',
  'parallel.cpp', 'parts.cpp', 'tables.cpp',
)
