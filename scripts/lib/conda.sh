# shellcheck shell=bash
# What Debian lacks and conda-forge has.

declare -A CONDA_PACKAGES=(
  [buf]=buf=1.66.0
  # Debian's walks every library header, and takes over twice as long.
  [clang-tidy-22]="clang-tools=22.1.0 clang-22=22.1.0"
  [docker-compose]=docker-compose=5.5.1
  [etcd]=etcd=3.4.16
  [grpcurl]=grpcurl=1.9.3
  [helm]=kubernetes-helm=4.2.0
  [kube-apiserver]=kubernetes-server=1.34.3
  [kubectl]=kubernetes-client=1.34.3
  [minio]=minio-server=2025.01.20.14.49.07
)
readonly MKL_VERSION=2025.3.1

# Puts the named programs on the path, installing them if need be. Outside CI they may stay missing.
use_conda_programs() {
  local program packages prefix
  for program; do
    read -ra packages <<<"${CONDA_PACKAGES[$program]}"
    prefix=$CACHE/${packages[0]/=/-}
    PATH=$PATH:$prefix/bin
    if command -v "$program" >/dev/null; then continue; fi
    if command -v micromamba >/dev/null; then
      say "Installing ${packages[*]} from conda-forge"
      micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${packages[@]}"
    else
      [[ ${CI-} != true ]] || die "$program is missing, and so is micromamba, which would install it"
      say "Skipping what needs $program: install it, or micromamba to fetch it"
    fi
  done
}

# Sets MKLROOT, unless the user has, installing MKL if need be. It may stay missing.
use_mkl() {
  [[ -z ${MKLROOT-} ]] || return 0
  export MKLROOT=$CACHE/mkl-$MKL_VERSION
  [[ ! -f $MKLROOT/include/mkl_spblas.h ]] || return 0
  if command -v micromamba >/dev/null; then
    say "Installing MKL $MKL_VERSION from conda-forge"
    # Its dependencies would take the place of the system's oneTBB and C++ library in our kernels.
    micromamba create --quiet --yes --no-deps --prefix "$MKLROOT" --channel conda-forge \
      "mkl=$MKL_VERSION" "mkl-include=$MKL_VERSION"
  else
    say "Leaving out MKL: set MKLROOT, or install micromamba to fetch it"
  fi
}
