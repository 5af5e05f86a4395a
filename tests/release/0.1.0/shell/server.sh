# shellcheck shell=bash
# The part of main.sh for the server's flags, its HTTP pages, TLS and tokens. It uses the store
# that the other parts have filled.

# Prints a page of the server, and fails unless its status is 200.
page() {
  python -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())' \
    "http://$HTTP/$1"
}

exits 0 sparsewire-server --version
exits 2 sparsewire-server --max-batch 0
exits 0 sparsewire-server --help
for word in --s3-endpoint --s3-region s3:// cuda cusparse; do
  grep --quiet --fixed-strings -e "$word" out.txt || fail "the server's --help lacks $word"
done

start_server --max-names 500 --backend cpu --kernels auto --preload 'a,ring*' \
  --busy-wait 0s --log-level debug --log-format json --keep-versions 3 --grace 1m \
  --max-stored-bytes 1GiB --max-batch 8 --max-calls 50 --max-connections 60 --max-streams 70 \
  --max-message-bytes 4MiB --max-admitted-bytes 256MiB --cache-bytes 128MiB \
  --workspace-bytes 64MiB --resident-bytes 32MiB --idle-timeout 90s --max-connection-age 10m \
  --drain-delay 0s --drain-timeout 5s --lane-timeout 5m --insecure --insecure-http
gives '{"release": str, "backend": "cpu", "device": str,
  "limits": {"max_message_bytes": 4 << 20, "max_admitted_bytes": 256 << 20, "max_extent": int,
    "max_batch": 8, "max_items": int, "max_calls": 50, "max_streams": 70, "idle_seconds": 90,
    "max_names": 500, "max_stored_bytes": 1 << 30, "cache_bytes": 128 << 20,
    "resident_bytes": 32 << 20, "workspace_bytes": 64 << 20},
  "access": {"principal": None, "role": "admin", "prefixes": [""]}}' info
gives '{"values": [[21], [30]]}' multiply a x.mtx
gives '{"serving": True, "servers": [{"address": str, "serving": True, "cause": None}]}' \
  health --timeout 1m
gives '{"serving": True}' health --http "$HTTP" --timeout 1m
SPARSEWIRE_HTTP=$HTTP gives '{"serving": True}' health --timeout 1m
exits 1 sparsewire health --server "unix:$PWD/nobody"

page healthz >/dev/null
page readyz >/dev/null
page metrics >metrics.txt
for metric in process_{start_time_seconds,resident_memory_bytes} \
  sparsewire_{build_info,ready,tunings,queued_calls,queued_bytes,memory_bytes,memory_limit_bytes} \
  sparsewire_admitted_{calls,calls_limit,bytes,limit_bytes} \
  sparsewire_{calls,store_operations,tuned_classes,tuning_failures}_total \
  sparsewire_{evictions,unloads,stale_reads}_total \
  sparsewire_{batch_size,queue_seconds,compute_seconds,store_seconds}_{bucket,sum,count}; do
  grep --quiet "^${metric}[{ ]" metrics.txt || fail "/metrics lacks $metric"
done
for labelled in 'build_info release="' 'build_info backend="cpu"' 'build_info device="' \
  'calls_total rpc="Multiply"' 'calls_total status="OK"' 'store_operations_total operation="' \
  'store_operations_total outcome="ok"' 'store_operations_total outcome="failed"' \
  'store_seconds_count operation="' 'memory_bytes use="'{cache,resident,workspace,staging}'"' \
  'memory_limit_bytes use="'{cache,resident,workspace}'"'; do
  grep --quiet "^sparsewire_${labelled/ /\{.*}" metrics.txt || fail "/metrics lacks $labelled"
done
stop_server

certificate() {
  exits 0 openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
    -subj "/CN=$1" -keyout "$1.key" -out "$1.crt" "${@:2}"
}
signed=(-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE)
certificate ca
certificate client "${signed[@]}"
certificate server "${signed[@]}" -addext subjectAltName=DNS:sparsewire.test
printf '%s\n' 'writer-0123456789abcdef ann write team.' 'reader-0123456789abcdef bob read *' >tokens
echo writer-0123456789abcdef >token

SPARSEWIRE_MAX_NAMES=400 start_server --tls-cert server.crt --tls-key server.key \
  --tls-client-ca ca.crt --tokens tokens
tls=(--tls --ca ca.crt --server-name sparsewire.test --cert client.crt --key client.key)
ann='{"access": {"principal": "ann", "role": "write", "prefixes": ["team."]}}'
gives "$ann" info "${tls[@]}" --token-file token --cleartext-token
refuses PERMISSION_DENIED NAME_NOT_ALLOWED put a a.csv "${tls[@]}" --token-file token
refuses UNAUTHENTICATED INVALID_CREDENTIALS ls "${tls[@]}"

export SPARSEWIRE_TLS=true SPARSEWIRE_CA=ca.crt SPARSEWIRE_SERVER_NAME=sparsewire.test \
  SPARSEWIRE_CERT=client.crt SPARSEWIRE_KEY=client.key SPARSEWIRE_CLEARTEXT_TOKEN=false \
  SPARSEWIRE_TOKEN=reader-0123456789abcdef
gives '{"access": {"principal": "bob", "role": "read"}, "limits": {"max_names": 400}}' info
SPARSEWIRE_TOKEN_FILE=token gives "$ann" info
refuses PERMISSION_DENIED ROLE_TOO_LOW rm a
# The variables are for SPARSEWIRE_SERVER alone.
guarded=$SPARSEWIRE_SERVER
SPARSEWIRE_SERVER='' refuses UNAUTHENTICATED INVALID_CREDENTIALS ls --server "$guarded" "${tls[@]}"
stop_server
