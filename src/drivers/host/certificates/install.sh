# shellcheck shell=dash
# Installs a draft's certificates, and restarts what does not read them again by itself. etcd does.
# needs: host/certificates/issue.sh host/paths.sh host/shell/curl.sh host/shell/files.sh host/shell/look.sh
# needs: host/static-pods/ending.sh host/static-pods/restarts.sh

# install_certificates UPGRADE NAME target|snapshot [kubelet] [control-plane]
install_certificates() {
  local draft files file restart
  draft=$(draft_of "$1" "$2") files=$3
  shift 3
  umask 077
  mkdir -p "$draft"
  find "$draft" -type f \( -name certificate -o -name authorities -o -name whole \) | sed "s|^$draft||; s|/[^/]*\$||" | sort -u >"$draft.files"
  # Nothing is replaced until all files are ready.
  while IFS= read -r file; do
    [ -f "$draft$file/snapshot" ] || write_file "$draft$file/snapshot" <"$file"
    [ "$files" = snapshot ] || compose_file "$draft$file" "$file"
  done <"$draft.files"
  while IFS= read -r file; do
    if [ "$file" = "$ADMIN_CONF" ] && cmp -s "$file" "$ROOT_KUBECONFIG"; then : >"$draft.root"; fi
    replace_content "$draft$file/$files" "$file"
  done <"$draft.files"
  [ ! -f "$draft.root" ] || replace_content "$ADMIN_CONF" "$ROOT_KUBECONFIG"

  for restart; do
    if [ "$restart" = kubelet ]; then restart_kubelet; else restart_control_plane "$draft.files"; fi
  done
}

# compose_file PART FILE writes PART/target.
compose_file() {
  if [ -f "$1/key" ] && [ -f "$1/certificate" ]; then
    [ "$(public_key_in "$1/key")" = "$(openssl x509 -noout -pubkey -in "$1/certificate")" ] || die "error: the new certificate for $2 is not for its new key"
  fi
  if [ -f "$1/whole" ]; then
    cat "$1/whole"
  elif grep -q -e -data: "$2"; then
    with_drafted_fields "$1" <"$2"
  elif [ -f "$1/authorities" ]; then
    cat "$1/authorities"
  else
    cat "$1/certificate"
    [ ! -f "$1/key" ] || cat "$1/key"
  fi >"$1/target"
}

# with_drafted_fields PART copies a kubeconfig.
with_drafted_fields() {
  local line drafted
  while IFS= read -r line || [ -n "$line" ]; do
    case ${line%%:*} in
    *' certificate-authority-data') drafted=$1/authorities ;;
    *' client-certificate-data') drafted=$1/certificate ;;
    *' client-key-data') drafted=$1/key ;;
    *) drafted= ;;
    esac
    if [ -f "$drafted" ]; then line="${line%%:*}: $(base64 -w 0 "$drafted")"; fi
    printf '%s\n' "$line"
  done
}

# replace_content FROM FILE keeps links to the file, its owner and its mode. The kubelet ignores names with a leading dot.
replace_content() {
  local file copy
  if cmp -s "$1" "$2"; then return; fi
  file=$(readlink -f "$2")
  copy=${file%/*}/.belay-new
  cp -p "$file" "$copy"
  cat "$1" >"$copy"
  flush "$copy"
  label_and_rename "$copy" "$file" ''
  flush_name "$file"
}

# This also ends the kubelet's back-off for pods that have been failing.
restart_kubelet() {
  systemctl reset-failed kubelet 2>/dev/null || true
  logged systemctl restart kubelet
  holds_within 20 url_answers http://127.0.0.1:10248/healthz || true
}

# restart_control_plane FILES. The kubelet starts each container again. The proof judges a component that does not come back.
restart_control_plane() {
  local component
  # shellcheck disable=SC2034 # look.sh reads it
  UNATTENDED=yes
  end_api_server
  holds_within 60 ask_own_server /readyz --output /dev/null || true
  for component in kube-scheduler kube-controller-manager; do
    find_static_pod $component || continue
    logged kill -TERM "$POD_PID" || true
    await_end
  done
  release_lease kube-controller-manager
  restart_mounting_pods <"$1"
}

# restart_mounting_pods, with the replaced files on standard input. kube-vip, for one, mounts admin.conf.
restart_mounting_pods() {
  local file mounts
  while IFS= read -r file; do
    for mounts in $(grep -lsF "/${file##*/}//deleted " /proc/[0-9]*/mountinfo || true); do
      mounts=${mounts%/*}
      POD_PID=${mounts#/proc/}
      grep -qs 'pod[0-9a-f]\{32\}[./]' "/proc/$POD_PID/cgroup" || continue
      logged kill -TERM "$POD_PID" || true
      await_end
    done
  done
}

# A container keeps the file that was mounted into it, even when another has taken its name.
stale_components() {
  local component kubeconfig
  for component in kube-controller-manager kube-scheduler; do
    [ -f "$MANIFESTS/$component.yaml" ] || continue
    kubeconfig=$(manifest_flag $component kubeconfig)
    if ! find_static_pod $component || ! cmp -s "/proc/$POD_PID/root$kubeconfig" "$kubeconfig"; then echo "stale=$component"; fi
  done
}
