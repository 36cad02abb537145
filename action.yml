name: Install certledger
description: Installs one release of certledger on an x86-64 Linux runner, if its checksum is right.

inputs:
  version:
    description: The release's version, such as 0.2.0.
    required: true
  sha256:
    description: The SHA-256 checksum of that release's .tar.gz.
    required: true
  repository:
    description: The OWNER/NAME whose releases have the archive. By default it is this action's.
    default: ""
  url:
    description: The address of a copy of the archive, to use instead of a repository's release.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        REPOSITORY: ${{ inputs.repository || github.action_repository }}
        URL: ${{ inputs.url }}
      run: |
        fail() {
          echo "::error::$1"
          exit 1
        }
        [ "$(uname -sm)" = "Linux x86_64" ] ||
          fail "The archive is for x86-64 Linux. Use such a runner, or build certledger from source."
        version=${VERSION#v}
        [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+[-.0-9A-Za-z]*$ ]] ||
          fail "The input 'version' names no release. Set it to one, such as 0.2.0."
        read -r wanted _ <<<"${SHA256,,}"
        [[ $wanted =~ ^[0-9a-f]{64}$ ]] ||
          fail "The input 'sha256' is not 64 hex digits. Copy it from the release's .sha256 file."
        [ -n "$URL$REPOSITORY" ] ||
          fail "A local copy of this action has no repository. Set the input 'repository' or 'url'."

        name=certledger-$version-linux-x86_64
        url=${URL:-$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version/$name.tar.gz}
        place=$(mktemp -d "$RUNNER_TEMP/certledger.XXXXXX")
        curl --fail --silent --show-error --location --retry 3 --max-time 300 \
          --output "$place/archive" --url "$url" ||
          fail "$name.tar.gz could not be downloaded. Check 'version'; for a private repository, set 'url' to a copy."
        read -r found _ < <(sha256sum <"$place/archive")
        [ "$found" = "$wanted" ] ||
          fail "The download's checksum is not the pinned one, so nothing was installed. Check that 'sha256' is that of $name.tar.gz."
        tar -xzf "$place/archive" -C "$place"
        [ -x "$place/$name/bin/certledger" ] ||
          fail "The archive does not hold certledger $version. Set 'version' to the archive's."
        "$place/$name/bin/certledger" --version
        echo "$place/$name/bin" >>"$GITHUB_PATH"
