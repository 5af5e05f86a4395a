# shellcheck shell=bash
# The Debian packages that each job needs.

declare -A PACKAGES=(
  [sdk]="
    g++ cmake ninja-build pkg-config
    libgrpc++-dev libprotobuf-dev protobuf-compiler libabsl-dev libssl-dev libtbb-dev"
  [build]="
    ccache protobuf-compiler-grpc
    prometheus-cpp-dev libcivetweb-dev libcurl4-openssl-dev libpng-dev libzip-dev libhwy-dev
    libcli11-dev libspdlog-dev libfast-float-dev zlib1g-dev nlohmann-json3-dev libpugixml-dev"
  [demo]="curl"
  [test]="libgtest-dev libgmock-dev libeigen3-dev openssl python3 python3-venv zsh"
  [services]="haproxy prometheus systemd"
  [package]="dpkg-dev file"
  [shipping]="buildah debootstrap git iproute2"
  [fuzz]="clang-14 libclang-rt-14-dev llvm-14"
  [lint]="clang-format-14 shellcheck git"
)
PACKAGES[build]+=${PACKAGES[sdk]}

is_installed() {
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# Installs what is missing from the named groups of PACKAGES.
install_packages() {
  local group package missing=()
  for group; do
    for package in ${PACKAGES[$group]}; do
      is_installed "$package" || missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0

  command -v apt-get >/dev/null ||
    die "without apt-get, run cmake --preset default after installing the likes of: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}
