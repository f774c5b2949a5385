tool_sources += files(
  'cabling.cpp',
  'design.cpp',
  'inspection.cpp',
  'json.cpp',
  'ledger.cpp',
  'outliers.cpp',
  'repairs.cpp',
  'slurm.cpp',
  'text.cpp',
)
