wiring_lib = static_library(
  'wiring',
  'entry_notes.cpp',
  'gateway_wiring.cpp',
  'hcl.cpp',
  'hcl_edit.cpp',
  'hcl_values.cpp',
  'json_syntax.cpp',
  'list_form.cpp',
  'sources.cpp',
  'wiring.cpp',
  'wiring_text.cpp',
  dependencies: [terraform_dep],
)
wiring_dep = declare_dependency(
  link_with: wiring_lib,
  dependencies: [terraform_dep],
)
