#!/usr/bin/env bash
# Takes an image in buildah's storage. buildah cannot make a root read-only, so this runs the image
# as an engine would, by what it declares. A network of its own keeps its ports off this machine's.
# shellcheck disable=SC2016  # Templates and inner shells expand what is in single quotes.
if (($$ != 1)); then exec unshare --mount --net --pid --fork --kill-child --mount-proc "$0" "$@"; fi
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"

image=$1
declared() { buildah inspect --type image --format "{{with .Docker.Config}}$1{{end}}" "$image"; }
declared_list() { declared "{{range $1}}{{println .}}{{end}}"; }

user=$(declared '{{.User}}')
volume=$(declared '{{range $path, $_ := .Volumes}}{{$path}}{{end}}')
mapfile -t variables < <(declared_list .Env | grep .)
mapfile -t entry_point < <(declared_list .Entrypoint | grep .)
mapfile -t health_check < <(declared_list .Healthcheck.Test | grep . | tail -n +2)
((${#health_check[@]})) || fail "there is no health check"

mkdir --mode 755 files
printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 3' '1 1 1' '1 2 2' '2 2 3' >files/a.mtx
printf '%s\n' '%%MatrixMarket matrix array real general' '2 1' 1 10 >files/x.mtx
chmod 644 files/*

ip link set lo up
root=$(buildah mount "$(buildah from --pull-never "$image")")
cp --archive "$root$volume" volume
mkdir --parents "$root/mnt" # buildah removes a directory that a step of the build mounted on.
mount --bind "$root" "$root"
mount --bind volume "$root$volume"
mount --bind --read-only files "$root/mnt"
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
mount --types proc proc "$root/proc"
mount --options remount,bind,ro "$root"
inside=(chroot --userspec "$user" --groups '' "$root" env --ignore-environment "${variables[@]}")

expect 65532:65532 "${inside[@]}" sh -c 'echo "$(id -u):$(id -G)"'
! "${inside[@]}" touch /tmp/file 2>/dev/null || fail "the root is not read-only"
expect '' find "$root" -xdev -regextype egrep \
  -regex '.*/(bin/(.*-)?(cc|c\+\+|gcc|g\+\+|clang|nvcc|as|ld|cmake|protoc)(-[0-9]+)?|cc1.*)'

refusal=$(timeout 60 "${inside[@]}" "${entry_point[@]}" 2>&1) && fail "it opened its ports unasked"
[[ $refusal == *--tls-cert*--insecure* ]] || fail "it does not say what to set: $refusal"
! "${inside[@]}" "${health_check[@]}" || fail "the health check passes without a server"

start_server "${inside[@]}" SPARSEWIRE_INSECURE=true "${entry_point[@]}"
cat server.log
"${inside[@]}" "${health_check[@]}"
"${inside[@]}" sparsewire put small /mnt/a.mtx
stop_server

start_server "${inside[@]}" "${entry_point[@]}" --insecure
expect '*21*30*' "${inside[@]}" sparsewire multiply small /mnt/x.mtx
"${inside[@]}" sparsewire load small --concurrency 8 --duration 1s
stop_server
echo "The image holds $(du --summarize --one-file-system --block-size MB "$root" | cut -f 1)"
