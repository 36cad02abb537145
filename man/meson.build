install_man(
  'certledger.1',
  'certledger-ledger.5',
  'certledger-codes.7',
  'certledger-crl.7',
  'certledger-enforce.7',
  'certledger-module.7',
  'certledger-terraform.7',
)

# The binary prints its own completions, from its command definitions.
if meson.can_run_host_binaries()
  foreach shell, place : {
    'bash': ['bash-completion/completions', 'certledger'],
    'zsh': ['zsh/site-functions', '_certledger'],
    'fish': ['fish/vendor_completions.d', 'certledger.fish'],
  }
    custom_target(
      shell + '-completions',
      command: [certledger, 'completions', shell],
      capture: true,
      output: place[1],
      install: true,
      install_dir: get_option('datadir') / place[0],
    )
  endforeach
endif
