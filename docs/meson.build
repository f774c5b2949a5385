scdoc = find_program('scdoc')

foreach page, section : {'laneshift': '1', 'laneshift-opensm': '7'}
  custom_target(
    input: 'man/@0@.@1@.scd'.format(page, section),
    output: '@0@.@1@'.format(page, section),
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + section,
  )
endforeach
