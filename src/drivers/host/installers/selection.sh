# shellcheck shell=dash
# The packages that the functions of this folder work on. with_kubernetes_packages or with_runtime_packages sets:
#   MANAGER        apt, dnf or zypper; or rpm on a node with neither dnf nor zypper
#   PACKAGE_NAMES  their names
#   PACKAGES       the folder in which they are staged
#   OTHER_LINES    a sed command that skips the repository lines of other products (CRI-O's or Kubernetes')
#   HOLD_UNITS     the function that keeps the packages' install scripts from starting their services
# WORK is the temporary folder of a download.

unset MANAGER PACKAGE_NAMES PACKAGES OTHER_LINES HOLD_UNITS WORK

# by_manager FOR_APT FOR_DNF FOR_ZYPPER [ARGUMENT...] calls one of these three functions.
by_manager() {
  local chosen
  case $MANAGER in
  apt) chosen=$1 ;;
  dnf) chosen=$2 ;;
  zypper) chosen=$3 ;;
  *) die "error: the installer is $MANAGER, and not apt, dnf or zypper" ;;
  esac
  shift 3
  "$chosen" "$@"
}

# by_format FOR_DEB FOR_RPM [ARGUMENT...] calls one of these two functions.
by_format() {
  local chosen
  case $MANAGER in
  apt) chosen=$1 ;;
  dnf | zypper | rpm) chosen=$2 ;;
  *) die "error: the installer is $MANAGER, and not a package manager" ;;
  esac
  shift 2
  "$chosen" "$@"
}
