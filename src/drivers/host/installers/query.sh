# shellcheck shell=dash
# Asks dpkg or rpm about packages.
# needs: host/installers/deb.sh host/installers/rpm.sh host/installers/selection.sh

# installed_release NAME prints nothing for a package that is not installed.
installed_release() { by_format deb_installed rpm_installed "$@"; }

# package_name FILE
package_name() { by_format deb_name rpm_name "$@"; }

# package_files NAME...
package_files() { by_format deb_files rpm_files "$@"; }

# altered_files NAME... prints a line that ends in its path for each file that was edited or deleted.
altered_files() { by_format deb_altered rpm_altered "$@"; }

# is_edited NAME FILE reads that one file only. It goes by the file's base name, as /lib may be /usr/lib.
is_edited() { by_format deb_is_edited rpm_is_edited "$@"; }

# are_installed FILE...
are_installed() { by_format deb_has rpm_has "$@"; }
