#!/usr/bin/env bash
# Takes the folder of the programs, and a program to run with the address of a new server.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/../packages/checks.sh"

start_server "$1/sparsewire-server" --listen 127.0.0.1:0 --http 127.0.0.1:0 --store store
"$2" "$ADDRESS"
stop_server
