live_lib = static_library(
  'live',
  'aws_endpoint.cpp',
  'az.cpp',
  'azure_gateway.cpp',
  'azure_resource.cpp',
  'azure_sessions.cpp',
  'ca_keys.cpp',
  'configuration.cpp',
  'crl_places.cpp',
  'crl_store.cpp',
  'crl_variable.cpp',
  'state_history.cpp',
  'terraform_program.cpp',
  dependencies: [edit_dep],
)
live_dep = declare_dependency(
  link_with: live_lib,
  dependencies: [edit_dep],
)
