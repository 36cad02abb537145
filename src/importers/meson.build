importers_lib = static_library(
  'importers',
  'ca_index.cpp',
  'columns.cpp',
  'csv.cpp',
  'dates.cpp',
  'gateways.cpp',
  'json_lists.cpp',
  'list.cpp',
  'powershell.cpp',
  'records.cpp',
  'status.cpp',
  'table.cpp',
  dependencies: [wiring_dep],
)
importers_dep = declare_dependency(
  link_with: importers_lib,
  dependencies: [wiring_dep],
)
