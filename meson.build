project(
  'certledger',
  'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.1',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'warning_level=3',
    'b_pie=true',
    # Most of a build's time goes into the standard headers, so each folder is one file.
    'unity=on',
    'unity_size=100',
  ],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

add_project_arguments(
  '-DCERTLEDGER_VERSION="@0@"'.format(meson.project_version()),
  cpp.get_supported_arguments(
    '-Wconversion',
    '-Wshadow',
    '-Wformat=2',
    # Aggregates here leave their trailing members at their defaults on purpose.
    '-Wno-missing-field-initializers',
    '-Wno-missing-designated-field-initializers',
  ),
  language: 'cpp',
)

hardening = ['-D_GLIBCXX_ASSERTIONS']
foreach flag : ['-fstack-protector-strong', '-fstack-clash-protection', '-fcf-protection']
  if cpp.has_multi_arguments('-Werror', flag)
    hardening += flag
  endif
endforeach
if get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
  hardening += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
endif
add_project_arguments(hardening, language: 'cpp')
add_project_link_arguments(
  cpp.get_supported_link_arguments('-Wl,-z,relro', '-Wl,-z,now', '-Wl,-z,noexecstack'),
  language: 'cpp',
)

# Warnings about libstdc++ 12's own code: GCC sees overlaps in std::string that are not there, and
# clang sees stable_sort call something deprecated.
if cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>') == '12'
  add_project_arguments(
    cpp.get_id() == 'gcc' ? '-Wno-restrict' : '-Wno-deprecated-declarations',
    language: 'cpp',
  )
endif

system = {'include_type': 'system'}
fmt = dependency('fmt', version: '>=9', kwargs: system)
libcrypto = dependency('libcrypto', version: '>=3.0', kwargs: system)
# Only its headers: it is loaded when it is needed.
libcurl = dependency('libcurl', version: '>=7.61', kwargs: system).partial_dependency(
  compile_args: true,
  includes: true,
)
libgit2 = dependency('libgit2', version: '>=1.5', kwargs: system)
nlohmann_json = dependency('nlohmann_json', version: '>=3.10', kwargs: system)
simdjson = dependency('simdjson', version: '>=3.0', kwargs: system)
threads = dependency('threads')
utf8proc = dependency('libutf8proc', kwargs: system)
zlib = dependency('zlib', kwargs: system)
# These three, and doctest, fall back on the wraps in subprojects/.
cli11 = dependency('CLI11', version: '>=2.1', kwargs: system)
tomlplusplus = dependency('tomlplusplus', version: '>=3.3', kwargs: system)
# utfcpp has no pkg-config file, and without CMake only its header shows that it is installed.
utfcpp = dependency('utf8cpp', method: 'cmake', required: false, kwargs: system)
if not utfcpp.found() and not cpp.has_header('utf8.h')
  utfcpp = subproject('utfcpp').get_variable('utfcpp_dep')
endif

subdir('src')
certledger = executable('certledger', 'src/cli/main.cpp', dependencies: cli_dep, install: true)

subdir('man')
subdir('tests')
