# shellcheck shell=bash
# The programs that Debian lacks and conda-forge has.

declare -A CONDA_VERSIONS=([buf]=1.66.0 [grpcurl]=1.9.3)

# Puts the named program on the path, installing it if need be. Outside CI it may stay missing.
use_conda_program() {
  local version=${CONDA_VERSIONS[$1]}
  local prefix=$CACHE/$1-$version
  PATH=$PATH:$prefix/bin
  if command -v "$1" >/dev/null; then return; fi
  if command -v micromamba >/dev/null; then
    say "Installing $1 $version from conda-forge"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1=$version"
  else
    [[ ${CI-} != true ]] || die "$1 is missing, and so is micromamba, which would install it"
    say "Skipping what needs $1: install it, or micromamba to fetch it"
  fi
}
