crypto_lib = static_library(
  'crypto',
  'certificate.cpp',
  'container.cpp',
  'crl.cpp',
  'digest.cpp',
  'fingerprint.cpp',
  'openssl.cpp',
  'reader.cpp',
  'reason.cpp',
  'ssh_key.cpp',
  'sshsig.cpp',
  'subject.cpp',
  'twin.cpp',
  dependencies: [base_dep, libcrypto],
)
crypto_dep = declare_dependency(
  link_with: crypto_lib,
  dependencies: [base_dep],
)
