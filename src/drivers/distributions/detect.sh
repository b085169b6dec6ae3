# shellcheck shell=dash
# The table of distributions, for the shell: which of them set this host up.
# needs: distributions/kubespray/layout.sh host/installers/owners.sh host/kubelet/process.sh host/paths.sh
# needs: host/supervisors/container.sh host/supervisors/supervisor.sh

# Prints one of DISTRIBUTION_LAYOUTS, in domain/distributions/layouts.ts, or unknown.
control_plane_kind() {
  local kind
  if [ "$SUPERVISOR" = container ]; then
    if container_has_kubelet; then echo rke; else echo unknown; fi
    return
  fi
  kind=$(kubelet_config_kind)
  if [ "$kind" != unknown ] || [ "$(installer_kind)" != image ]; then
    echo "$kind"
  elif [ -f "$MANIFESTS/kube-apiserver.yaml" ]; then
    echo kubeadm
  else
    echo image
  fi
}

kubelet_config_kind() {
  case $(kubelet_flag config) in
  "$KUBELET_CONFIG") echo kubeadm ;;
  "$KUBESPRAY_KUBELET_CONFIG") echo kubespray ;;
  '')
    if [ -n "$(kubelet_pid)" ] || [ ! -f "$KUBELET_CONFIG" ]; then
      echo unknown
    elif is_kubespray; then
      echo kubespray
    else
      echo kubeadm
    fi
    ;;
  *) echo unknown ;;
  esac
}

distribution_facts() {
  if is_kubespray; then kubespray_facts; fi
}
