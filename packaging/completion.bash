# Bash completion for contend. Where it has nothing to offer, bash completes file names.
# shellcheck shell=bash

declare -gA _contend_words=(
  # @WORDS@
)

_contend() {
  # Bash splits words at = and :, which are inside ours, so the line is split again at spaces alone.
  local line=${COMP_LINE:0:COMP_POINT} words word offered
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local current=${words[-1]} previous=${words[-2]} command=${words[1]} typed=""
  if [[ $current == --*=* ]]; then
    previous=${current%%=*} typed=${current%%=*}=
  fi

  if ((${#words[@]} == 2)); then
    offered="${_contend_words[commands]} --help --version"
  elif [[ $previous == --variants ]]; then
    [[ $current == *,* ]] && typed=${current%,*},
    for word in "${words[@]:2}"; do offered+=" ${_contend_words["variants $word"]-}"; done
  elif [[ -n ${_contend_words["values $command $previous"]+set} ]]; then
    offered=${_contend_words["values $command $previous"]}
  elif [[ $current == -* ]]; then
    offered=${_contend_words["options $command"]-}
  else
    offered=${_contend_words["operands $command"]-}
  fi

  # Bash replaces only what follows the last = or :.
  local kept=${current%"${current##*[=:]}"}
  COMPREPLY=()
  for word in $offered; do
    word=$typed$word
    [[ $word == "$current"* ]] && COMPREPLY+=("${word#"$kept"}")
  done
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}

complete -o default -F _contend contend
