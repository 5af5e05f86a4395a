#!/usr/bin/env bash
# Takes the folder of the packages. It installs and purges them, so ./dev shipping runs it in a
# bare Debian of its own.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"
[[ ! -e $SOURCE/.git ]] || fail "run this through ./dev shipping deb"

# As the unit would, where there is no systemd to do it.
start_service() {
  install --directory --owner sparsewire /var/lib/sparsewire
  start_server setpriv --reuid sparsewire --regid sparsewire --clear-groups \
    sparsewire-server --listen 127.0.0.1:0 --http 127.0.0.1:0 --store /var/lib/sparsewire
}

apt-get -qq update
apt_install "$1"/sparsewire_*.deb
! command -v c++ || fail "the server's package brings a compiler"
[[ -L /etc/systemd/system/multi-user.target.wants/sparsewire.service ]] ||
  fail "the unit is not enabled"
start_service
cat server.log

apt_install "$1"/libsparsewire-dev_*.deb g++ cmake ninja-build
build_example -DCMAKE_BUILD_TYPE=Release
run_example
stop_server

apt_install libeigen3-dev
configure_neighbour -DKIND=SHARED
cmake --build neighbour/build

echo SPARSEWIRE_LOG_FORMAT=json >>/etc/default/sparsewire
apt_install --reinstall "$1"/sparsewire_*.deb
expect SPARSEWIRE_LOG_FORMAT=json tail -n 1 /etc/default/sparsewire

apt-get -qq purge --yes sparsewire libsparsewire-dev
expect '' find /etc /usr -name '*sparsewire*'
apt_install "$1"/sparsewire_*.deb
start_service
expect '*laplacian*' sparsewire ls --server "$ADDRESS"
