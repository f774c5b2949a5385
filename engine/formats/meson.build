engine_sources += files(
  'fabric_draft.cpp',
  'file_kind.cpp',
  'groups_file.cpp',
  'line_reader.cpp',
  'netfile_reader.cpp',
  'netfile_writer.cpp',
  'port_list_reader.cpp',
  'rates.cpp',
  'read.cpp',
  'replace_files.cpp',
  'subnet_list_reader.cpp',
  'valid_lids.cpp',
)
