# shellcheck shell=bash
# Completes sparsewire and sparsewire-server from what their --help prints.

# Takes the words of a command line, of which the last is unfinished, and prints what that one may
# be: the commands, the flags, or a flag's choices. It prints nothing where a file would fit.
_sparsewire_candidates() {
  local program=${1/#\~/$HOME} previous=${*: -2:1} current=${*: -1} help commands word
  help=$("$program" --help 2>/dev/null) || return 0
  commands=$(sed -nE '/^Subcommands:/,/^$/s/^  ([a-z][^ ]*).*/\1/p' <<<"$help")
  for word in "${@:2:$#-2}"; do
    if [[ $word && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
      help=$("$program" "$word" --help 2>/dev/null)
      commands=
      break
    fi
  done

  # A flag's line is like "  -o,--output FILE", "  --axis 0|1" or "  --log-format TEXT:{text,json}".
  local line names value flags=() prefix=
  if [[ $current == --*=* ]]; then previous=${current%%=*} prefix=$previous=; fi
  while IFS= read -r line; do
    [[ $line =~ ^\ \ (-[^ ]+)\ ?([^ ]*) ]] || continue
    names=${BASH_REMATCH[1]} value=${BASH_REMATCH[2]}
    flags+=("${names##*,}")
    # After a flag without a value may come "Needs:", "Excludes:" or "(Env:NAME)".
    [[ ,$names, == *,"$previous",* && $value && $value != *: && $value != \(* ]] || continue
    if [[ $value =~ \{(.*)\} || $value =~ (.*\|.*) ]]; then
      for word in ${BASH_REMATCH[1]//[,|]/ }; do echo "$prefix$word"; done
    fi
    return 0
  done <<<"$help"
  if [[ $current == -* ]]; then printf '%s\n' "${flags[@]}"; else echo "$commands"; fi
}

_sparsewire() {
  # Bash has cut COMP_WORDS at each : and =, and replaces only what follows the last of them.
  local IFS=$' \t\n' line=${COMP_LINE:0:COMP_POINT} words candidate
  read -ra words <<<"$line"
  if [[ $line == *[[:space:]] ]]; then words+=(''); fi
  local current=${words[-1]}
  local kept=${current%"${current##*[:=]}"}
  COMPREPLY=()
  while read -r candidate; do
    if [[ $candidate && $candidate == "$current"* ]]; then COMPREPLY+=("${candidate#"$kept"}"); fi
  done < <(_sparsewire_candidates "${words[@]}")
}

complete -o default -F _sparsewire sparsewire sparsewire-server
