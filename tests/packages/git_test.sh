#!/usr/bin/env bash
# Takes the folder of the packages, for the server. It installs packages and commits to the source
# tree, so ./dev shipping runs it on a copy, in a bare Debian of its own.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"
# shellcheck source=scripts/lib/job.sh
source "$SOURCE/scripts/lib/job.sh"
[[ ! -e $SOURCE/.git ]] || fail "run this through ./dev shipping fetch"

install_packages sdk
apt_install git "$1"/sparsewire_*.deb
git -C "$SOURCE" init --quiet --initial-branch main
git -C "$SOURCE" add --all
git -C "$SOURCE" -c user.name=test -c user.email=test@example.com commit --quiet --message Copy

build_example -DSPARSEWIRE_GIT_URL="file://$SOURCE"
expect example/build/laplacian \
  find example/build -type f -executable -not -path '*/CMakeFiles/*' -not -path '*/sparsewire-src/*'
start_server sparsewire-server --listen 127.0.0.1:0 --http 127.0.0.1:0 --store store
run_example
