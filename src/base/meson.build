base_lib = static_library(
  'base',
  'codes.cpp',
  'encoding.cpp',
  'error.cpp',
  'json.cpp',
  'parallel.cpp',
  'text.cpp',
  'time.cpp',
  'unicode.cpp',
  dependencies: [fmt, libcrypto, nlohmann_json, threads, utfcpp],
  include_directories: source_root,
)
base_dep = declare_dependency(
  link_with: base_lib,
  dependencies: [fmt, threads],
  include_directories: source_root,
)
