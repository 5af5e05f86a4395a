#compdef sparsewire sparsewire-server
# Asks the completion for bash, which is installed beside this one.

local for_bash=${functions_source[_sparsewire]:h:h:h}/bash-completion/completions/sparsewire
local -a candidates=(
  $(bash -c 'source "$0" && _sparsewire_candidates "$@"' $for_bash "${(@)words[1,CURRENT]}"))
compadd -a candidates || { compset -P '--*='; _files }
