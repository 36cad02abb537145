gateway_lib = static_library(
  'gateway',
  'azure.cpp',
  'azure_update.cpp',
  'capacity.cpp',
  'cloud_names.cpp',
  'crl.cpp',
  'crl_review.cpp',
  'serials.cpp',
  'trust.cpp',
  dependencies: [ledger_dep],
)
gateway_dep = declare_dependency(
  link_with: gateway_lib,
  dependencies: [ledger_dep],
)
