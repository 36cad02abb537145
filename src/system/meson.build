system_lib = static_library(
  'system',
  'files.cpp',
  'filtered_run.cpp',
  'paths.cpp',
  'private_directory.cpp',
  'process.cpp',
  'spawn.cpp',
  'terminal.cpp',
  dependencies: [base_dep],
)
system_dep = declare_dependency(
  link_with: system_lib,
  dependencies: [base_dep],
)
