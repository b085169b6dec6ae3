# shellcheck shell=dash
# Collects the facts that show whether this node's services would restart, and whether an upgrade's files would fit.
# needs: distributions/files.sh host/etcd/etcd.sh host/installers/lock.sh host/installers/owners.sh
# needs: host/kubelet/process.sh host/kubelet/unit-files.sh host/paths.sh host/runtimes/containerd-config.sh
# needs: host/runtimes/cri-o.sh host/runtimes/docker-client.sh host/runtimes/runtime.sh host/shell/destinations.sh
# needs: host/shell/fapolicyd.sh host/shell/look.sh host/shell/mounts.sh host/shell/output.sh host/shell/processes.sh
# needs: host/supervisors/supervisor.sh host/systemd/query.sh

GUARDED_SYSCTLS='vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes'

# inspect_conditions PATCHES
inspect_conditions() {
  local setting
  cache_node
  echo "now=$(date +%s)"
  echo "hostname=$(uname -n)"
  echo "kernel=$(uname -r)"
  echo "system=$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release 2>/dev/null | tr -d '"') $(getconf GNU_LIBC_VERSION 2>/dev/null)"
  [ ! -e /proc/swaps ] || or_unknown sed '1d; s/[[:space:]].*//; s/^/swap=/' /proc/swaps
  # shellcheck disable=SC2086 # names
  for setting in $(cd /proc/sys && grep -sH '' $GUARDED_SYSCTLS); do echo "sysctl=${setting%%:*}=${setting#*:}"; done
  [ ! -e /sys/fs/selinux/enforce ] || echo selinux=yes
  describe_places
  describe_runtime_files
  describe_etcd_data
  describe_settings "$1"
  package_lock_holder
  inspect_fapolicyd
}

# describe_settings PATCHES
describe_settings() {
  local file
  [ "$SUPERVISOR" != systemd ] || describe_kubelet_files "$1"
  for file in "$MANIFESTS"/*; do show_file manifest "$file"; done
}

describe_places() {
  local bin
  if [ "$SUPERVISOR" = systemd ] && ! is_in_image kubelet; then
    bin=$(program_path kubelet)
    describe_place programs "${bin%/*}"
  fi
  if has_systemd && bin=$(runtime_folder 2>/dev/null); then describe_place runtime "$bin"; fi
  describe_place state "$STATE"
  describe_place kubeadm "$KUBERNETES/tmp"
  describe_place kubelet "$(kubelet_root)"
  describe_place images "$(image_root)"
}

# describe_place PURPOSE FOLDER
describe_place() {
  local near traits
  near=$2 traits=
  [ -d "$near" ] || near=$(nearest_folder "$2")
  [ ! -w "$near" ] || traits=writable
  find_mount "$near"
  if is_noexec_mount; then traits=$traits,noexec; fi
  echo "place=$1|$(stat -f -c '%S|%a|%b|%d|%c' "$near/")|$traits|$MOUNT|$2"
}

kubelet_root() {
  set -- "$(kubelet_flag root-dir)"
  echo "${1:-/var/lib/kubelet}"
}

image_root() {
  case $(runtime_kind) in
  cri-o) echo /var/lib/containers ;;
  docker) ask_docker info --format '{{.DockerRootDir}}' 2>/dev/null | grep . || echo /var/lib/docker ;;
  *) sed -n "s/^root *= *[\"']\([^\"']*\).*/\1/p" "$(containerd_config_path)" 2>/dev/null | grep . || echo /var/lib/containerd ;;
  esac
}

describe_runtime_files() {
  local daemon
  has_systemd || return 0
  daemon=$(runtime_program) || return 0
  is_replaceable "$daemon" || echo "readOnlyProgram=$daemon"
  case ${RUNTIME_KIND:-$(runtime_kind)} in containerd) describe_containerd_files ;; cri-o) describe_crio_files ;; esac
}

describe_etcd_data() {
  local layout data
  layout=$(etcd_kind)
  case $layout in none | external) return 0 ;; esac
  data=$(etcd_setting data-dir)
  [ -d "$data" ] || return 0
  echo "etcdKibibytes=$(du -sk "$data/" 2>/dev/null | cut -f 1)"
  echo "etcdQuota=$(etcd_setting quota-backend-bytes)"
  if [ "$layout" = host-service ]; then yes_if etcdIsStale is_stale "$(unit_pid etcd)"; fi
}

# describe_kubelet_files PATCHES
describe_kubelet_files() {
  local file pid patches config root drop_ins name
  describe_kubelet_unit
  kubelet_unit_files | while IFS= read -r file; do
    if [ -f "$file" ] && differs_from_package "$file"; then echo "editedUnit=$file"; fi
  done
  pid=$(kubelet_pid)
  has_ended "$pid" || encoded commandLine <"/proc/$pid/cmdline"
  find_kubelet_files
  patches=${1:-$USUAL_PATCHES}
  [ -z "$1" ] || [ -d "$1" ] || echo "missingPatches=$1"
  config=$(kubelet_flag config) root=$(kubelet_root)
  show_file config "${config:-$CONFIG_IN_USE}"
  drop_ins=$(kubelet_flag config-dir)
  [ ! -d "$drop_ins" ] || show_drop_ins "$drop_ins"
  for file in "${patches:-/nonexistent}"/*; do show_file patch "$file"; done
  [ ! -f "$KUBELET_CONFIG" ] || echo "kubeadmFile=0||$KUBELET_CONFIG"
  for file in "$KUBELET_FLAGS" "$KUBELET_INSTANCE"; do show_file kubeadmFile "$file"; done
  for name in cpu memory; do show_file checkpoint "$root/${name}_manager_state"; done
  for file in "$(kubelet_flag kubeconfig)" "$ADMIN_CONF" "$KUBERNETES/controller-manager.conf" "$KUBERNETES/scheduler.conf"; do
    show_kubeconfig "$file"
  done
}

# Keys and tokens stay on the node.
show_kubeconfig() {
  show_file kubeconfig "$1" public_fields
}

public_fields() {
  local line
  grep -E '^[ -]*(client-certificate(-data)?|client-key|certificate-authority(-data)?):' | while IFS= read -r line; do
    case ${line%%:*} in
    *-data) line="${line%%:*}: $(echo "${line#*:}" | tr -d " \"'\\r" | base64 -d 2>/dev/null | only_certificates | base64 | tr -d '\n')" ;;
    esac
    printf '%s\n' "$line"
  done
}

# show_drop_ins FOLDER walks it as the kubelet does: in the order of names, and into each folder at its turn.
show_drop_ins() {
  local entry
  for entry in "$1"/*; do
    if [ -d "$entry" ] && [ ! -L "$entry" ]; then
      show_drop_ins "$entry"
    else
      case $entry in *.conf) show_file dropIn "$entry" ;; esac
    fi
  done
}

# Whether an upgrade of the package would undo an edit. dpkg and rpm keep edits only to files marked as configuration.
differs_from_package() {
  local packaged
  packaged=$(sed -n "s|^\([0-9a-f]*\)  ${1#/}\$|\1|p" /var/lib/dpkg/info/kubeadm.md5sums /var/lib/dpkg/info/kubelet.md5sums 2>/dev/null) || true
  if [ -n "$packaged" ]; then
    [ "$packaged" != "$(md5sum <"$1" | cut -d ' ' -f 1)" ]
  else
    have rpm && rpm --query --queryformat '[%{FILEFLAGS:fflags}|%{FILENAMES}|%{FILEDIGESTS}\n]' kubeadm kubelet 2>/dev/null |
      grep -F "|$1|" | grep -v '^[a-z]*c' | grep -qvF "|$(sha256sum <"$1" | cut -d ' ' -f 1)"
  fi
}
