# shellcheck shell=dash
# The operations that belay needs from a package manager. Each calls its apt, dnf or zypper version.
# needs: host/installers/apt.sh host/installers/dnf.sh host/installers/selection.sh host/installers/zypper.sh

# download_packages VERSION downloads the selected packages, and those that they need, to $PACKAGES/new.
download_packages() { by_manager apt_download dnf_download zypper_download "$@"; }

# download_installed NAME RELEASE downloads an installed package to $PACKAGES/old, for a rollback.
download_installed() { by_manager apt_download_installed dnf_download_installed zypper_download_installed "$@"; }

# unpack_package FILE FOLDER
unpack_package() { by_manager apt_unpack dnf_unpack zypper_unpack "$@"; }

# install_package_files FILE...
install_package_files() { by_manager apt_install dnf_install zypper_install "$@"; }

# Prints the names of the packages that are pinned. An install leaves zypper's locks as they are.
held_packages() { by_manager apt_held dnf_held true; }

# hold_again FILE... pins the packages in $RUN/held again, after these files were installed.
hold_again() { by_manager apt_hold_again dnf_hold_again true "$@"; }
