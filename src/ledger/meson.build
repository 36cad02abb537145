ledger_lib = static_library(
  'ledger',
  'authority.cpp',
  'document.cpp',
  'entry.cpp',
  'expiry.cpp',
  'graph.cpp',
  'inventory.cpp',
  'lookup.cpp',
  'order.cpp',
  'rebuild.cpp',
  'schema.cpp',
  'signatures.cpp',
  'statement.cpp',
  'succession.cpp',
  'toml.cpp',
  'value.cpp',
  'verification.cpp',
  dependencies: [crypto_dep, tomlplusplus, utf8proc],
)
ledger_dep = declare_dependency(
  link_with: ledger_lib,
  dependencies: [crypto_dep],
)
