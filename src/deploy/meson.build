deploy_lib = static_library(
  'deploy',
  'adopt.cpp',
  'adopt_wiring.cpp',
  'apply.cpp',
  'crl.cpp',
  'crl_adoption.cpp',
  'deployed.cpp',
  'elsewhere.cpp',
  'emit.cpp',
  'enforce.cpp',
  'known_revocations.cpp',
  'list_file.cpp',
  'live_gateways.cpp',
  'planner.cpp',
  'rollout.cpp',
  'status.cpp',
  dependencies: [live_dep],
)
deploy_dep = declare_dependency(
  link_with: deploy_lib,
  dependencies: [live_dep],
)
