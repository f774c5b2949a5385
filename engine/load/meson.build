engine_sources += files(
  'address_book.cpp', 'bandwidth.cpp', 'distances.cpp', 'failures.cpp', 'group_order.cpp',
  'lower_bound.cpp', 'matrix.cpp', 'quality.cpp', 'stranded.cpp', 'throughput.cpp', 'traffic.cpp',
  'tree_order.cpp',
)
