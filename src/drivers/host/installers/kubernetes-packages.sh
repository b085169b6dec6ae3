# shellcheck shell=dash disable=SC2034
# The packages of kubeadm, kubectl and the kubelet.
# needs: host/installers/install-packages.sh host/installers/owners.sh host/installers/selection.sh
# needs: host/systemd/control.sh

# with_kubernetes_packages FUNCTION [ARGUMENT...] selects these packages, and calls the function.
with_kubernetes_packages() {
  MANAGER=$(installer_kind) PACKAGE_NAMES=$(packaged_programs)
  PACKAGES=$RUN/packages OTHER_LINES=/cri-o/b HOLD_UNITS=hold_kubelet
  "$@"
}

hold_kubelet() {
  unit_hold kubelet
}

# keep_packages BACKUP
keep_packages() {
  [ ! -f "$RUN/packages/aim" ] || with_kubernetes_packages keep_installed "$1"
}

install_staged_packages() {
  [ ! -f "$RUN/packages/aim" ] || with_kubernetes_packages install_new
}

# install_packages_of BACKUP
install_packages_of() {
  [ ! -d "$1/packages" ] || with_kubernetes_packages install_kept "$1"
}
