# shellcheck shell=sh
# Files that belay brings onto a node itself.

# Prints nothing where the program is not installed. The kubelet is the one that its unit runs.
program_path() {
  if [ "$1" = kubelet ]; then found=$(unit_program kubelet); else found=$(command -v "$1") || found=; fi
  [ -z "$found" ] || holds readlink -f "$found" || true
}

# Whether a program's place is read-only, or it has none outside a container.
is_in_image() {
  is_immutable || return 1
  place=$(program_path "$1")
  [ ! -w "${place%/*}" ]
}

# Beside the destination: /tmp may be noexec, or cleaned, or open to other users.
staged_path() {
  [ -z "$SCRATCH" ] || { echo "$SCRATCH/staged/$1" && return; }
  case $1 in
  kube*) if is_in_image "$1"; then destination=$RUN/$1; else destination=$(program_path "$1"); fi ;;
  etcd) destination=$(etcd_program) ;;
  *) destination=$(runtime_folder)/$1 ;;
  esac
  [ -n "$destination" ] || die "$1 is not installed"
  echo "${destination%/*}/.belay-staged/$1"
}

inspect_staged() {
  staged=$(staged_path "$1")
  private_folder "${staged%/*}"
  echo "path=$staged"
  [ -x "$staged" ] || return 0
  trust_staged "$staged"
  echo "sha256=$(sha256sum <"$staged" | cut -d ' ' -f 1)"
}

# download_staged PIECE FILE URL SHA256. A node that has failed once leaves the rest to the worker.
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

# Where a login has no proxy, the runtime's is the one that reaches out.
use_runtime_proxy() {
  [ -z "${https_proxy:-}${HTTPS_PROXY:-}${http_proxy:-}" ] || return 0
  daemon=$(unit_pid "$(runtime_unit)")
  for variable in http_proxy https_proxy no_proxy; do
    value=$(process_variable "$daemon" "$(echo $variable | tr '[:lower:]' '[:upper:]')") || true
    [ -n "$value" ] || value=$(process_variable "$daemon" $variable) || true
    [ -z "$value" ] || export "$variable=$value"
  done
}

# accept_upload PROGRAM UPLOAD SHA256. Nothing becomes executable before its checksum has matched here.
accept_upload() {
  if [ "$(sha256sum <"$2" | cut -d ' ' -f 1)" != "$3" ]; then
    rm -f "$2"
    die "$1 did not arrive whole"
  fi
  chmod 755 "$2"
  [ -n "$SCRATCH" ] || flush "$2"
  mv -f "$2" "$(staged_path "$1")"
  trust_staged "$(staged_path "$1")"
}

staged_version() {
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

install_staged_programs() {
  for name in $(plain_programs); do replace_file "$(staged_path "$name")" "$(program_path "$name")"; done
}

install_programs_from() {
  for name in kubeadm kubectl kubelet; do
    destination=$(program_path $name)
    if [ -n "$destination" ] && [ -f "$1/$name" ]; then replace_file "$1/$name" "$destination"; fi
  done
}

unstage() {
  for name in kubeadm kubectl kubelet; do
    destination=$(program_path $name)
    [ -z "$destination" ] || rm -rf "${destination%/*}/.belay-staged" "$destination.belay-new"
  done
  if bin=$(runtime_folder 2>/dev/null); then rm -rf "$bin/.belay-staged"; fi
  unstage_etcd
  sweep_scratch
  rm -rf /usr/local/bin/.belay-staged /opt/bin/.belay-staged "$RUN/.belay-staged"
  distrust_staged
}
