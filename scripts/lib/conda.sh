# shellcheck shell=bash
# What Debian lacks and conda-forge has.

declare -A CONDA_VERSIONS=([buf]=1.66.0 [grpcurl]=1.9.3 [mkl]=2025.3.1)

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

# Sets MKLROOT, unless the user has, installing MKL if need be. It may stay missing.
use_mkl() {
  [[ -z ${MKLROOT-} ]] || return 0
  local version=${CONDA_VERSIONS[mkl]}
  export MKLROOT=$CACHE/mkl-$version
  [[ ! -f $MKLROOT/include/mkl_spblas.h ]] || return 0
  if command -v micromamba >/dev/null; then
    say "Installing MKL $version from conda-forge"
    # Its dependencies would take the place of the system's oneTBB and C++ library in our kernels.
    micromamba create --quiet --yes --no-deps --prefix "$MKLROOT" --channel conda-forge \
      "mkl=$version" "mkl-include=$version"
  else
    say "Leaving out MKL: set MKLROOT, or install micromamba to fetch it"
  fi
}
