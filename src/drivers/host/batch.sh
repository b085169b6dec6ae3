# shellcheck shell=sh

# together MARK LINE... runs these calls at once. For each, the last line's first, it prints the output, the errors and
# the status, with the mark after each of the three.
together() {
  mark=$1
  shift
  # They only look, and most begin with the same questions.
  [ $# -le 2 ] || note_node
  answer_all "$@"
}

# A pipeline keeps them in order with no file: each part passes on what came before it, and then adds its own.
answer_all() {
  [ $# != 0 ] || return 0
  line=$1
  shift
  answer_all "$@" | {
    answer=$(answer_of "$line" 5>&1 </dev/null)
    cat
    printf %s "$answer"
  }
}

answer_of() {
  set +e
  ending=$(
    (
      set -e
      eval "$1"
    ) 2>&1 >&5 5>&-
    printf "$mark%s$mark" $?
  )
  case $ending in *'Cannot fork'* | *"can't fork"* | *' fork: '*) unknown 'the node cannot start a process' ;; esac
  printf "$mark%s" "$ending"
}
