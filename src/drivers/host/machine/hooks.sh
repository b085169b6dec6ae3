# shellcheck shell=dash
# Runs the user's hooks on the node.

# run_hook BASE64 [NAME=VALUE...]. The script gets none of belay's locks.
run_hook() {
  local script
  script=$(echo "$1" | base64 -d)
  shift
  env "$@" sh -ec "$script" 8>&- 9>&- </dev/null
}
