#!/usr/bin/env bash
# Takes the build directory.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"
# shellcheck source=deploy/completion/sparsewire.sh
source "$SOURCE/deploy/completion/sparsewire.sh"
PATH=$1/bin:$PATH

offers() {
  COMP_LINE=$1 COMP_POINT=${2-${#1}} _sparsewire
  echo "${COMPREPLY[*]}"
}

expect '*-F _sparsewire sparsewire-server' complete -p sparsewire-server
expect 'put get *multiply *' offers 'sparsewire '
expect 'convert compress conv2d' offers 'sparsewire co'
expect 'describe' offers 'sparsewire --json --server a:1 de'
expect 'describe' offers 'sparsewire de web' 13
expect '--transpose' offers 'sparsewire multiply web x.npy --tr'
expect '--min-score' offers 'sparsewire topk items queries.npz --mi'
expect '--output' offers 'sparsewire get put --ou'
expect 'csr csc' offers 'sparsewire get web --format cs'
expect 'csr csc' offers 'sparsewire get web --format=cs'
expect '4' offers 'sparsewire put w w.npy --pattern 2:'
expect '--backend' offers 'sparsewire-server --bac'
expect 'auto cuda cpu' offers 'sparsewire-server --backend '
expect '--insecure --insecure-http' offers 'sparsewire-server --insecure --ins'
expect '--json' offers 'sparsewire multiply web x.npy --transpose --js'

# Where nothing is offered, bash offers files.
expect '' offers 'sparsewire put web '
expect '' offers 'sparsewire get web -o '
expect '' offers 'sparsewire --server '
expect '' offers 'sparsewire-server --tokens '
expect '' offers './absent/sparsewire p'

for command in $(offers 'sparsewire '); do
  expect '--help *--server *' offers "sparsewire $command --"
done

# shellcheck disable=SC2016  # It must stay text.
expect '' offers 'sparsewire $(touch${IFS}ran) * x'
[[ ! -e ran ]] || fail "the completion ran a word of the line"
