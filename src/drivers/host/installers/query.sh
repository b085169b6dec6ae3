# shellcheck shell=dash
# Package queries. Each calls its dpkg or rpm version.
# needs: host/installers/deb.sh host/installers/rpm.sh host/installers/selection.sh

# installed_release NAME prints nothing for a package that is not installed.
installed_release() { by_format deb_installed rpm_installed "$@"; }

# package_name FILE
package_name() { by_format deb_name rpm_name "$@"; }

# package_files NAME...
package_files() { by_format deb_files rpm_files "$@"; }

# altered_files NAME... prints a line for each edited or deleted file of these packages. The line ends in the path.
altered_files() { by_format deb_altered rpm_altered "$@"; }

# is_edited NAME FILE checks one file against its package. It matches by base name, as /lib may link to /usr/lib.
is_edited() { by_format deb_is_edited rpm_is_edited "$@"; }

# are_installed FILE...
are_installed() { by_format deb_has rpm_has "$@"; }
