# shellcheck shell=bash
# The Python client's tools and generated code.

# Puts first on the path a cached virtual environment that holds what the given files require.
use_python() {
  local venv file options=()
  venv=$CACHE/python-$({ python3 --version && cat "$@"; } | sha256sum | cut -c 1-12)
  if [[ ! -e $venv/complete ]]; then
    say "Installing Python packages into $venv"
    for file; do options+=(--requirement "$file"); done
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "${options[@]}"
    touch "$venv/complete"
  fi
  PATH=$venv/bin:$PATH
}

# shellcheck disable=SC2034  # The jobs read it.
readonly PYTHON_MESSAGES=$ROOT/client/python/src/sparsewire/_v1

# Writes the message modules into the given folder. They are committed, so that the package builds
# without protoc, and because what Debian's protoc writes runs on every runtime from 4.21 on, while
# newer releases tie their code to a runtime at least as new.
generate_python_messages() {
  local scratch
  scratch=$(mktemp --directory)
  protoc --proto_path "$ROOT/proto" --python_out "$scratch" --pyi_out "$scratch" \
    "$ROOT"/proto/sparsewire/v1/*.proto
  sed --in-place -E -e "s/(from |')sparsewire\.v1\b/\1sparsewire._v1/" \
    -e '1i # Written by ./dev messages.\n# mypy: ignore-errors' "$scratch"/sparsewire/v1/*
  touch "$scratch/sparsewire/v1/__init__.py"
  mkdir --parents "$1"
  cp "$scratch"/sparsewire/v1/* "$1"
  rm --recursive "$scratch"
}
