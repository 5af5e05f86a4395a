#!/usr/bin/env bash
# Serves itemitem50k to 64 callers on loopback, first as cuSPARSE would with no batching and then as
# Sparsewire does, and measures a raw gRPC echo of the same size. Needs a GPU and 4 GB under TMPDIR.
# Usage: against_cusparse.sh [BIN_DIR]
set -euo pipefail
PATH=$(realpath "${1:-$(dirname "$0")/../../build/bin}"):$PATH
readonly LOAD=(--concurrency 64 --connections 8 --duration 5s) VECTOR_BYTES=200000

scratch=$(mktemp -d)
server=
stop() {
  if [[ $server ]]; then kill "$server" && wait "$server"; fi || true
  server=
}
trap 'stop; rm -rf "$scratch"' EXIT

# Starts a command, and sets address to the first that it prints.
start() {
  exec {output}< <(exec "$@")
  server=$!
  read -r -t 60 -u "$output" line
  [[ $line =~ 127\.0\.0\.1:[0-9]+ ]]
  address=${BASH_REMATCH[0]}
}

serve() {
  start sparsewire-server --listen 127.0.0.1:0 --http 127.0.0.1:0 --store "$scratch/store" \
    --backend cuda --log-level warning "$@"
}

# Tuning would take the GPU from the callers, so it ends first.
measure() {
  sparsewire --server "$address" put items "$scratch/matrix.mtx" --dtype f32 --wait
  sparsewire --server "$address" load items "${LOAD[@]}"
}

sparsewire-bench generate itemitem50k "$scratch/matrix.mtx"

echo "== --max-batch 1 --kernels cusparse"
serve --max-batch 1 --kernels cusparse
measure
stop

echo "== The defaults"
serve
measure
stop

echo "== A raw echo"
start sparsewire-echo serve
sparsewire-echo load "$address" --bytes "$VECTOR_BYTES" "${LOAD[@]}"
