# shellcheck shell=sh
# Kubernetes' programs are plain files that no package owns.

# Prints nothing where the program is not installed. The kubelet is the one that its unit runs.
program_path() {
  if [ "$1" = kubelet ]; then found=$(unit_program kubelet); else found=$(command -v "$1") || found=; fi
  [ -z "$found" ] || readlink -f "$found" || true
}

# Beside the destination: /tmp may be noexec, or cleaned, or open to other users.
staged_path() {
  case $1 in
  kube*) destination=$(program_path "$1") ;;
  *) destination=$(runtime_folder)/$1 ;;
  esac
  [ -n "$destination" ] || die "$1 is not installed"
  echo "${destination%/*}/.belay-staged/$1"
}

inspect_staged() {
  staged=$(staged_path "$1")
  private_folder "${staged%/*}"
  echo "path=$staged"
  if [ -x "$staged" ]; then echo "sha256=$(sha256sum <"$staged" | cut -d ' ' -f 1)"; fi
}

# accept_upload PROGRAM UPLOAD SHA256. Nothing becomes executable before its checksum has matched here.
accept_upload() {
  if [ "$(sha256sum <"$2" | cut -d ' ' -f 1)" != "$3" ]; then
    rm -f "$2"
    die "$1 did not arrive whole"
  fi
  chmod 755 "$2"
  sync "$2"
  mv -f "$2" "$(staged_path "$1")"
}

staged_version() {
  case $1 in
  kubeadm) set -- "$1" version --output short ;;
  kubelet) set -- "$1" --version ;;
  kubectl) set -- "$1" version --client ;;
  esac
  staged=$(staged_path "$1")
  shift
  version=$(timeout 20 "$staged" "$@")
  echo "version=$version" | head -n 1
}

install_staged_programs() {
  for name in kubeadm kubectl kubelet; do
    destination=$(program_path $name)
    [ -z "$destination" ] || replace_file "$(staged_path $name)" "$destination"
  done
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
  rm -rf /usr/local/bin/.belay-staged /opt/bin/.belay-staged
}
