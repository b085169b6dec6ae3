# shellcheck shell=sh

# together MARK LINE... runs these calls in turn, so that none slows another. The mark follows each call's output, its
# status and its errors.
together() {
  batch_mark=$1
  shift
  # They only look, and most begin with the same questions.
  [ $# -le 2 ] || note_node
  set +e
  for batch_line; do
    (
      set -e
      eval "$batch_line"
    ) </dev/null
    printf '%s\n' "$batch_mark" "$?$batch_mark"
    echo "$batch_mark" >&2
  done
}
