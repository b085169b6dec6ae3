# shellcheck shell=dash disable=SC2034
# The table of distributions, for the shell: the files that they keep beside, or in place of, those of host/paths.sh.
# needs: distributions/kubespray/layout.sh host/paths.sh

# A node backup keeps the first list, and a pre-upgrade backup the second, as far as the files exist. One path to a line.
OWN_KUBELET_FILES=$KUBESPRAY_KUBELET_CONFIG
OWN_CONTROL_PLANE_FILES=$KUBESPRAY_KUBEADM_CONFIG

unset CONFIG_IN_USE FLAGS_IN_USE USUAL_PATCHES

# Sets the files that the kubelet's unit reads, and the folder of kubeadm's patches if the distribution has one.
find_kubelet_files() {
  if is_kubespray; then
    CONFIG_IN_USE=$KUBESPRAY_KUBELET_CONFIG FLAGS_IN_USE=$KUBESPRAY_KUBELET_FLAGS USUAL_PATCHES=$KUBESPRAY_PATCHES
  else
    CONFIG_IN_USE=$KUBELET_CONFIG FLAGS_IN_USE=$KUBELET_FLAGS USUAL_PATCHES=
  fi
}
