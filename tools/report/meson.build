tool_sources += files(
  'chart.cpp',
  'disc_layout.cpp',
  'drawing.cpp',
  'grid_layout.cpp',
  'group_layout.cpp',
  'layout.cpp',
  'loop_drawing.cpp',
  'page.cpp',
  'report.cpp',
  'tree_layout.cpp',
)
