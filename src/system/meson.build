system_lib = static_library(
  'system',
  'channel.cpp',
  'files.cpp',
  'filtered_run.cpp',
  'location.cpp',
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
