#!/usr/bin/env bash
# Serves a matrix, checks its products, and shows concurrent callers sharing passes over it.
# shellcheck source=scripts/lib/job.sh
source "$(dirname "$0")/lib/job.sh"

readonly START_SECONDS=60 STOP_SECONDS=10

# Prints a command as a person would type it.
show() {
  local typed
  printf -v typed ' %q' "$@"
  printf '\n$%s\n' "$typed"
}

run() {
  show "$@"
  "$@" || die "that command failed"
}

# Long rows make the pass over the matrix, which a batch shares, the main cost even on a CPU.
generate_matrix() {
  LC_ALL=C awk -v size=4096 -v gap=8 'BEGIN {
    srand(1)
    print "%%MatrixMarket matrix coordinate real general"
    print size, size, size * size / gap
    for (row = 1; row <= size; row++)
      for (first = 1; first <= size; first += gap)
        printf "%d %d %.4f\n", row, first + int(rand() * gap) % gap, 2 * rand() - 1
  }'
}

# Sets server to its process id, and grpc and http to the addresses that it chose.
start_server() {
  local command=(sparsewire-server --listen 127.0.0.1:0 --http 127.0.0.1:0 --store "$scratch/store")
  local ready
  show "${command[@]}"
  exec {server_output}< <(exec "${command[@]}" 2>"$scratch/server.log")
  server=$!
  read -r -t "$START_SECONDS" -u "$server_output" ready || die "the server did not start"
  echo "$ready"
  [[ $ready =~ ^ready\ grpc=([^ ]+)\ http=([^ ]+) ]] || die "the server did not say that it is ready"
  grpc=${BASH_REMATCH[1]}
  http=${BASH_REMATCH[2]}
}

# The server's output ends when it does.
stop_server() {
  kill "$server" 2>/dev/null || return 0
  timeout "$STOP_SECONDS" cat <&"$server_output" || kill -KILL "$server" || true
}

clean_up() {
  local status=$?
  if [[ ${server-} ]]; then stop_server; fi
  if ((status != 0)) && [[ -s $scratch/server.log ]]; then
    say "The end of the server's log"
    tail -n 20 "$scratch/server.log" >&2
  fi
  rm -rf "$scratch"
}

parse_arguments "$@"
((${#OPERANDS[@]} <= 1)) || refuse "demo takes one file, not ${#OPERANDS[@]}"
matrix=${OPERANDS[0]-}
[[ -z $matrix || (-r $matrix && ! -d $matrix) ]] || die "cannot read the file '$matrix'"

install_packages build demo
configure OFF
build sparsewire-server sparsewire
PATH=$BUILD_DIR/bin:$PATH
# A proxy could not reach this machine's loopback address. gRPC and curl both read this.
export no_proxy=127.0.0.1

scratch=$(mktemp -d -t sparsewire-demo.XXXXXX)
trap clean_up EXIT
if [[ -z $matrix ]]; then
  matrix=$scratch/generated.mtx
  say "Generating a matrix"
  generate_matrix >"$matrix"
fi

unset "${!SPARSEWIRE_@}" # They are for some other server.
start_server
run export "SPARSEWIRE_SERVER=$grpc"
run sparsewire put demo "$matrix" --wait
run sparsewire describe demo
run sparsewire load demo --concurrency 1 --duration 2s
run sparsewire load demo --concurrency 64 --duration 2s
printf '\n$ curl -s http://%s/metrics | grep ^sparsewire_batch_size\n' "$http"
curl --silent --show-error --fail --max-time 10 "http://$http/metrics" | grep ^sparsewire_batch_size
echo
say "Every answer was right. Stopping the server"
