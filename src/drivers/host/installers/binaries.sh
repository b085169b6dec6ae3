# shellcheck shell=dash
# Stages the files that belay itself brings onto a node.
# needs: host/installers/staged-path.sh host/runtimes/runtime.sh host/shell/fapolicyd.sh host/shell/files.sh
# needs: host/shell/look.sh host/shell/processes.sh host/systemd/query.sh

inspect_staged() {
  local staged
  staged=$(staged_path "$1")
  private_folder "${staged%/*}"
  echo "path=$staged"
  [ -x "$staged" ] || return 0
  trust_staged "$staged"
  echo "sha256=$(sha256sum <"$staged" | cut -d ' ' -f 1)"
}

# download_staged NAME FILE URL SHA256. After one failed download, the Temporal worker uploads all the node's files.
download_staged() {
  if [ -f "$RUN/no-downloads" ] || ! have curl; then
    echo downloaded=no
  elif (use_runtime_proxy && curl -q --fail --location --proto-redir -all,https,"${3%%:*}" --connect-timeout 5 \
    --speed-limit 100000 --speed-time 20 --max-filesize 2147483647 --output "$2" --url "$3" && accept_upload "$1" "$2" "$4"); then
    echo downloaded=yes
  else
    rm -f "$2"
    touch "$RUN/no-downloads"
    echo downloaded=no
  fi
}

# Uses the container runtime's proxy settings if the SSH session has none.
use_runtime_proxy() {
  local daemon variable value
  [ -z "${https_proxy:-}${HTTPS_PROXY:-}${http_proxy:-}" ] || return 0
  daemon=$(unit_pid "$(runtime_unit)")
  for variable in http_proxy https_proxy no_proxy; do
    value=$(process_variable "$daemon" "$(echo $variable | tr '[:lower:]' '[:upper:]')") || true
    [ -n "$value" ] || value=$(process_variable "$daemon" $variable) || true
    [ -z "$value" ] || export "$variable=$value"
  done
}

# accept_upload NAME UPLOAD SHA256. A file becomes executable only after its checksum has matched on the node.
accept_upload() {
  if [ "$(sha256sum <"$2" | cut -d ' ' -f 1)" != "$3" ]; then
    rm -f "$2"
    die "$1 failed its checksum on the node"
  fi
  chmod 755 "$2"
  [ -n "$SCRATCH" ] || flush "$2"
  mv -f "$2" "$(staged_path "$1")"
  trust_staged "$(staged_path "$1")"
}

staged_version() {
  local staged version
  case $1 in
  kubeadm) set -- "$1" version --output short ;;
  kubelet) set -- "$1" --version ;;
  kubectl) set -- "$1" version --client ;;
  esac
  staged=$(staged_path "$1")
  shift
  version=$(bounded "$staged" "$@")
  echo "version=$version" | head -n 1
}
