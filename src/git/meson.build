git_lib = static_library(
  'git',
  'branches.cpp',
  'command.cpp',
  'commit.cpp',
  'gaps.cpp',
  'library.cpp',
  'patch.cpp',
  'references.cpp',
  'remote.cpp',
  'repository.cpp',
  'text_merge.cpp',
  dependencies: [system_dep, libgit2],
)
git_dep = declare_dependency(
  link_with: git_lib,
  dependencies: [system_dep],
)
