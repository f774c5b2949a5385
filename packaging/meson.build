# The engine as a library. Programs include "engine/route/route.hpp", as the sources do.
engine_root = meson.project_source_root() / 'engine'
install_subdir(
  engine_root,
  install_dir: get_option('includedir') / 'laneshift',
  exclude_directories: 'pch',
  exclude_files: run_command(
    'find', engine_root, '-type', 'f', '!', '-name', '*.hpp', '-printf', '%P\n',
    check: true,
  ).stdout().split(),
)

# The library holds what it needs of fmt, which only some headers expose.
import('pkgconfig').generate(
  name: 'laneshift',
  description: 'Deadlock-free routing for InfiniBand dragonflies and irregular fabrics',
  subdirs: 'laneshift',
  libraries: ['-L${libdir}', '-llaneshift-engine', '-pthread'],
)

meson.add_install_script('update-loader-cache')
