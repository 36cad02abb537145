terraform_lib = static_library(
  'terraform',
  'address.cpp',
  'arguments.cpp',
  'azure_gateway.cpp',
  'certificate_resources.cpp',
  'crl_resources.cpp',
  'gateway_resources.cpp',
  'input.cpp',
  'json_node.cpp',
  'module_input.cpp',
  'module_view.cpp',
  'other_roots.cpp',
  'output.cpp',
  'resources.cpp',
  'saved_plan.cpp',
  'snapshot.cpp',
  'tfvars.cpp',
  dependencies: [gateway_dep, simdjson, zlib],
)
terraform_dep = declare_dependency(
  link_with: terraform_lib,
  dependencies: [gateway_dep],
)
