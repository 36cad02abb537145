doctest = dependency('doctest', kwargs: system)

runner = static_library(
  'doctest-runner',
  'unit/main.cpp',
  dependencies: doctest,
  override_options: 'optimization=0',
)
unit_tests = executable(
  'unit-tests',
  'fuzz/editors.cpp',
  'fuzz/targets.cpp',
  'unit/admission_test.cpp',
  'unit/adopt_test.cpp',
  'unit/assessment_test.cpp',
  'unit/audit_test.cpp',
  'unit/authority_test.cpp',
  'unit/ca_index_edit_test.cpp',
  'unit/capacity_test.cpp',
  'unit/carried_crls_test.cpp',
  'unit/corpus_test.cpp',
  'unit/dates_test.cpp',
  'unit/derivation_test.cpp',
  'unit/document_test.cpp',
  'unit/gate_test.cpp',
  'unit/hcl_test.cpp',
  'unit/history_test.cpp',
  'unit/host_test.cpp',
  'unit/module_input_test.cpp',
  'unit/names_test.cpp',
  'unit/openvpn_config_test.cpp',
  'unit/parallel_test.cpp',
  'unit/people_test.cpp',
  'unit/policy_test.cpp',
  'unit/process_test.cpp',
  'unit/proposal_test.cpp',
  'unit/prune_test.cpp',
  'unit/records_test.cpp',
  'unit/repair_test.cpp',
  'unit/sequences_test.cpp',
  'unit/settings_edit_test.cpp',
  'unit/signers_test.cpp',
  'unit/snapshot_test.cpp',
  'unit/terraform_arguments_test.cpp',
  'unit/terraform_output_test.cpp',
  'unit/text_test.cpp',
  'unit/tfvars_test.cpp',
  'unit/unicode_test.cpp',
  'unit/value_test.cpp',
  'unit/verdict_test.cpp',
  'unit/walk_test.cpp',
  'unit/wiring_proof_test.cpp',
  'unit/wiring_test.cpp',
  cpp_args: '-DTESTS_DIRECTORY="@0@"'.format(meson.current_source_dir()),
  link_whole: runner,
  dependencies: [doctest, deploy_dep],
  override_options: 'optimization=0',
)
# The scripted tests need more programs than a build does: tools/test installs and runs them.
test('unit', unit_tests, timeout: 300)

# ssh-keygen loads this, so it cannot depend on a sanitizer's runtime.
shared_module(
  'soft-authenticator',
  'soft_authenticator.cpp',
  cpp_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
  dependencies: libcrypto,
)

# tools/fuzz sets this flag.
if '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
  executable(
    'fuzzer',
    'fuzz/main.cpp',
    'fuzz/editors.cpp',
    'fuzz/targets.cpp',
    link_args: '-fsanitize=fuzzer',
    dependencies: edit_dep,
  )
else
  static_library('fuzzer-main', 'fuzz/main.cpp', dependencies: base_dep, build_by_default: false)
endif
