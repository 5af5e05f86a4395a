#!/usr/bin/env bash
# A user of the command line and the server of 0.1.0, which must pass with every later release.
# Takes the folder of the programs. Needs python3 and openssl.
# shellcheck source-path=SCRIPTDIR

set -euo pipefail
HERE=$(realpath "$(dirname "$0")")
PATH=$(realpath "$1"):$PATH
unset "${!SPARSEWIRE_@}"
export no_proxy=127.0.0.1

SCRATCH=$(mktemp --directory)
cd "$SCRATCH"
trap 'jobs -p | xargs --no-run-if-empty kill; wait; rm --recursive --force "$SCRATCH"' EXIT

# Each check starts Python, so any wrapper around it is passed only once.
PYTHON=$(python3 -c 'import sys; print(sys.executable)')
python() { "$PYTHON" -S "$@"; }

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# Takes a pattern of match.py, and the words of a command that must succeed.
gives() {
  sparsewire "${@:2}" --json >out.json || fail "sparsewire ${*:2} exited $?"
  python "$HERE/match.py" "$1" <out.json ||
    fail "sparsewire ${*:2} printed $(<out.json), not $1"
}

# Prints one key of what the last `gives` saw.
last() { python -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1" <out.json; }

# Takes an exit code and a command.
exits() {
  local code=0
  "${@:2}" >out.txt 2>err.txt || code=$?
  [[ $code == "$1" ]] || fail "${*:2} exited $code, not $1: $(<err.txt)"
}

# Takes a status code, a reason, and the words of a command that must fail so.
refuses() {
  exits 1 sparsewire "${@:3}"
  [[ $(<err.txt) == "sparsewire: $2: "* ]] || fail "sparsewire ${*:3} said $(<err.txt), not $2"
  exits 1 sparsewire "${@:3}" --json
  python "$HERE/match.py" "{'error': ERROR | {'code': '$1', 'reason': '$2'}}" <err.txt ||
    fail "sparsewire ${*:3} said $(<err.txt), not $1 and $2"
}

# Takes a file, its rows and columns, and its values column after column.
dense() { printf '%s\n' '%%MatrixMarket matrix array real general' "$2 $3" "${@:4}" >"$1"; }

# Takes more flags. Sets SPARSEWIRE_SERVER and HTTP once the server is ready.
start_server() {
  local ready
  mkfifo server.out
  sparsewire-server --listen 127.0.0.1:0 --http 127.0.0.1:0 --store store "$@" \
    >server.out 2>server.log &
  SERVER=$!
  read -r ready <server.out || fail "the server did not start: $(<server.log)"
  rm server.out
  [[ $ready =~ ^ready\ .*grpc=([^ ]+) ]] || fail "the server said $ready"
  export SPARSEWIRE_SERVER=${BASH_REMATCH[1]}
  [[ $ready =~ \ http=([^ ]+) ]] || fail "the server said $ready"
  HTTP=${BASH_REMATCH[1]}
}

stop_server() {
  kill "$SERVER"
  wait "$SERVER" || fail "the server exited $?: $(<server.log)"
}

start_server
source "$HERE/catalog.sh"
source "$HERE/compute.sh"
stop_server
source "$HERE/server.sh"
echo "The command line and the server keep the promises of 0.1.0"
