#!/usr/bin/env bash
# Takes the build directory.
# shellcheck source=tests/packages/checks.sh
source "$(dirname "$0")/checks.sh"
skip_without zsh

cmake --install "$1" --component programs --prefix prefix
PATH=$SCRATCH/prefix/bin:$PATH

# Without a terminal, this prints what zsh would narrow down and show.
offers() {
  zsh -f -s -- "$@" <<'END'
fpath=($PWD/prefix/share/zsh/vendor-completions $fpath)
autoload -U compinit && compinit -u -D
compadd() { print -r -- ${(P)2} }
words=("$@") CURRENT=$#
$_comps[$1]
END
}

expect 'put get *multiply *' offers sparsewire ''
expect 'dense coo csr *' offers sparsewire get web --format ''
expect '--help *--backend *' offers sparsewire-server --
