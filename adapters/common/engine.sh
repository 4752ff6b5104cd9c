# shellcheck shell=bash disable=SC2154
# What the `engine` scripts share. Each sets `title` and `releases` (those on conda-forge, the default first),
# sources this file, defines install, serve, lint and is_installed, and ends with: main "$@"
set -euo pipefail
shopt -s nullglob

here=$(cd "$(dirname "${BASH_SOURCE[1]}")" && pwd)
name=${here##*/}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tidemark/$name
jdk=${JAVA_HOME:+$JAVA_HOME/bin/}
staging=
trap 'rm -rf "$staging"' EXIT

die() {
  echo "$*" >&2
  exit 3
}

need_jdk() {
  local help="install one (Debian, Ubuntu: sudo apt-get install default-jdk-headless) or set JAVA_HOME"
  command -v "${jdk}javac" >/dev/null || die "$title needs a JDK, 17 or later: $help"
  [[ $("${jdk}javac" -version 2>&1) =~ javac\ ([0-9]+) && ${BASH_REMATCH[1]} -ge 17 ]] ||
    die "$title needs a JDK, 17 or later, and this one is older: $help"
}

# Work is done in a staging folder and then renamed, so a folder that exists is complete.
stage() {
  mkdir -p "$cache"
  staging=$(mktemp -d "$cache/.staging.XXXXXX")
}

publish() { # FROM TO; losing the race to another process is fine
  mv -T "$1" "$2" 2>/dev/null || [ -d "$2" ] || die "cannot create $2"
  rm -rf "$staging"
}

# Makes $staging/env from conda-forge.
fetch() { # PACKAGE VERSION [OPTION]...
  command -v micromamba >/dev/null || die "installing $title needs micromamba (https://mamba.readthedocs.io)"
  echo "installing $title $2 from conda-forge" >&2
  stage
  micromamba create --yes --quiet "${@:3}" --prefix "$staging/env" --override-channels \
    --channel conda-forge "$1==$2" >&2 ||
    die "could not install $title $2: check the network, and that it is one of ${releases[*]}"
}

# Sets home to the folder of the release asked for, else of the default one.
need_release() { # [VERSION]
  home=$cache/${1:-${releases[0]}}
  is_installed "$home" ||
    die "$title ${home##*/} is not installed; run: tidemark engines install $name${1:+@$1}"
}

# Sets scratch to a new temporary folder. The adapter deletes it, unless it is killed: then the next one does.
make_scratch() {
  local owner
  for scratch in "${TMPDIR:-/tmp}/tidemark-$name".*.*; do
    owner=${scratch%.*}
    if [ -O "$scratch" ] && ! kill -0 "${owner##*.}" 2>/dev/null; then rm -rf "$scratch"; fi
  done
  scratch=$(mktemp -d "${TMPDIR:-/tmp}/tidemark-$name.$$.XXXXXX")
}

list() {
  local version home versions=("${releases[@]}")
  for home in "$cache"/[0-9]*; do
    [[ " ${releases[*]} " == *" ${home##*/} "* ]] || versions+=("${home##*/}")
  done
  for version in "${versions[@]}"; do
    if is_installed "$cache/$version"; then
      printf '%s\tinstalled\t%s\n' "$version" "$cache/$version"
    else
      printf '%s\tavailable\tconda-forge\n' "$version"
    fi
  done
}

main() {
  [[ ${2:-0} =~ ^[0-9][0-9A-Za-z.-]*$ ]] || die "'$2' is not a version of $title; try one of ${releases[*]}"
  case ${1:-} in
  install | list | serve | lint) "$1" "${2:-}" ;;
  *)
    echo "usage: engine install [VERSION] | list | serve [VERSION] | lint [VERSION]" >&2
    exit 2
    ;;
  esac
}
