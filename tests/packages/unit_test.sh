#!/usr/bin/env bash
# Takes the build directory.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"
debian=$SOURCE/deploy/debian

variables_in() { grep --no-filename --only-matching 'SPARSEWIRE_[A-Z0-9_]*' "$@" | sort -u; }
expect '' comm -23 <(variables_in "$debian"/sparsewire.* "$SOURCE/Dockerfile") \
  <("$1/bin/sparsewire-server" --help | variables_in)

skip_without systemd-analyze
sed "s|/usr/bin/sparsewire-server|$1/bin/sparsewire-server|" "$debian/sparsewire.service" \
  >sparsewire.service
# It only warns of a setting that it does not know.
complaints() { systemd-analyze verify --recursive-errors=no ./sparsewire.service 2>&1; }
expect '' complaints
# Exposure, out of 100.
systemd-analyze security --offline=true --threshold=25 ./sparsewire.service
