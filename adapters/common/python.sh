# shellcheck shell=bash disable=SC2154
# For an engine that is the conda-forge package `package`, with its adapter in NAME_adapter.py. It is sourced
# after engine.sh.

is_installed() { [ -x "$1/bin/python" ]; }

install() {
  local version=${1:-${releases[0]}}
  if ! is_installed "$cache/$version"; then
    fetch "$package" "$version"
    publish "$staging/env" "$cache/$version"
  fi
  echo "$title $version is installed in $cache/$version" >&2
}

# Replaces this shell with the adapter, which sees no Python package but the release's.
run_adapter() { # [ARGUMENT]...
  PYTHONPATH=$here/../common exec env -u PYTHONHOME "$home/bin/python" -s -B -X utf8 "$here/${name}_adapter.py" "$@"
}

# Checks the adapter against the engine's own types.
lint() {
  need_release "$1"
  command -v mypy >/dev/null || die "linting needs mypy on the PATH"
  MYPYPATH=$here/../common mypy --strict --cache-dir=/dev/null --python-executable "$home/bin/python" "$here"/*.py
}
