live_lib = static_library(
  'live',
  'aws_endpoint.cpp',
  'az.cpp',
  'azure_gateway.cpp',
  'azure_resource.cpp',
  'azure_sessions.cpp',
  'ca_keys.cpp',
  'configuration.cpp',
  'crl_store.cpp',
  'crl_variable.cpp',
  'crls.cpp',
  'state_history.cpp',
  'terraform.cpp',
  dependencies: [edit_dep],
)
live_dep = declare_dependency(
  link_with: live_lib,
  dependencies: [edit_dep],
)
