# shellcheck shell=bash
# What the scripts here share: the lists of packages, and installing what is missing of them.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs the Debian packages that are missing, saying so first.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on in the hope that it has the likes of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [ "${#missing[@]}" -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_build_packages() {
  need_packages g++ meson ninja-build pkg-config cmake git openssh-client openssl libssl-dev \
    libgit2-dev libtomlplusplus-dev libcli11-dev doctest-dev libfmt-dev libsimdjson-dev \
    libcurl4-openssl-dev libutfcpp-dev libutf8proc-dev nlohmann-json3-dev zlib1g-dev
}

# need_conda NAME PACKAGE...: makes .cache/conda/NAME from conda-forge, unless it is there.
need_conda() {
  local prefix=$root/.cache/conda/$1
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed, so these cannot be had from conda-forge: $*" >&2
    return 1
  fi
  echo "Installing from conda-forge into $prefix: $*" >&2
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 || return
  echo "$*" >"$prefix/.packages"
}

need_terraform() {
  need_conda terraform terraform=1.15 opentofu=1.11 terraform-provider-azurerm=4.74 \
    terraform-provider-tls=4.3 terraform-provider-external=2.4 actionlint &&
    need_conda terragrunt terragrunt=1.0 &&
    need_conda aws terraform-provider-aws=6.46 terraform-provider-local=2.9
}

# configure DIRECTORY [OPTION...]
configure() {
  local directory=$1
  shift
  if [ -f "$directory/build.ninja" ]; then
    [ "$#" = 0 ] || meson configure "$directory" "$@" >/dev/null
  else
    meson setup "$directory" "$root" "$@"
  fi
}

# build DIRECTORY [TARGET...]
build() {
  ninja -C "$1" -j "$(getconf _NPROCESSORS_ONLN)" "${@:2}"
}

can_build_portable() { [ "$(uname -sm)" = "Linux x86_64" ] && command -v dpkg-query >/dev/null; }

build_directory() { echo "${CERTLEDGER_BUILD:-$root/build}"; }

# stage_install PREFIX: installs the program and its documents into the new directory PREFIX. It
# builds first, unless CERTLEDGER_BUILD names a build that is to be taken as it is.
stage_install() {
  local directory
  directory=$(build_directory)
  need_build_packages
  need_packages binutils
  if [ -z "${CERTLEDGER_BUILD:-}" ]; then
    configure "$directory" >&2
    build "$directory" >&2
  fi
  meson install -C "$directory" --no-rebuild --quiet --strip --skip-subprojects \
    --destdir "$1.staged" >&2
  # Nothing that is installed knows its prefix, so the files can simply move.
  mv "$(dirname "$(find "$1.staged" -type d -name bin)")" "$1"
  rm -rf "$1.staged"
  install -D -m 644 -t "$1/share/doc/certledger" "$root"/{README,CHANGELOG,SECURITY}.md
  cp -r --no-preserve=mode "$root/docs" "$1/share/doc/certledger"
}
