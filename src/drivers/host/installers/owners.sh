# shellcheck shell=dash
# Where Kubernetes' programs are, and what installed them.
# needs: host/shell/look.sh host/supervisors/supervisor.sh host/systemd/query.sh

unset PROGRAM_OWNERS

# program_path NAME prints nothing if the program is not installed. The kubelet is the one that its unit runs.
program_path() {
  local found
  if [ "$1" = kubelet ]; then found=$(unit_program kubelet); else found=$(command -v "$1") || found=; fi
  [ -z "$found" ] || yes_or_no readlink -f "$found" || true
}

is_immutable() {
  ! has_systemd || [ ! -w /usr ]
}

# is_in_image NAME says whether the program's folder is read-only, or the program exists only in a container.
is_in_image() {
  local place
  is_immutable || return 1
  place=$(program_path "$1")
  [ ! -w "${place%/*}" ]
}

# package_of FILE prints `MANAGER PACKAGE`, or nothing where no package has the file.
package_of() {
  local output
  if have dpkg-query; then
    if output=$(dpkg-query --search "$1" 2>&1); then
      # Warnings and diversions come first.
      output=${output##*"$NL"}
      echo "apt ${output%%[:,]*}" && return
    fi
    case $output in *'no path found'*) ;; *) unknown "dpkg-query cannot tell which package owns $1" ;; esac
  fi
  have rpm || return 0
  if output=$(rpm --query --file --queryformat '\n%{NAME}' "$1" 2>&1); then
    echo "$(rpm_manager) ${output##*"$NL"}"
  else
    case $output in *'cannot open Packages'*) ;; *'is not owned'* | *'No such file'*) return 0 ;; esac
    unknown "rpm cannot tell which package owns $1"
  fi
}

# A SUSE system may have dnf too. Choose zypper if it has repositories.
rpm_manager() {
  set -- /etc/zypp/repos.d/*.repo
  if have zypper && [ -f "$1" ]; then
    echo zypper
  elif have dnf || have dnf5; then
    echo dnf
  elif have zypper; then
    echo zypper
  else
    echo rpm
  fi
}

# Prints `NAME` or `NAME MANAGER PACKAGE` for each installed program. Asking is slow, so PROGRAM_OWNERS may cache it.
program_owners() (
  [ -z "${PROGRAM_OWNERS:-}" ] || { echo "$PROGRAM_OWNERS" && return; }
  for name in kubeadm kubectl kubelet; do
    file=$(program_path "$name")
    [ -n "$file" ] || continue
    owner=$(package_of "$file")
    # belay cannot install an rpm without dnf or zypper.
    case $owner in 'rpm '*) owner='rpm -' ;; esac
    echo "$name${owner:+ $owner}"
  done
)

packaged_programs() {
  local program owner
  program_owners | while read -r program owner; do [ "${owner#* }" != "$program" ] || echo "$program"; done
}

plain_programs() {
  local program owner
  program_owners | while read -r program owner; do [ -n "$owner" ] || echo "$program"; done
}

installer_kind() {
  local kind name manager package
  case $SUPERVISOR in container) echo container && return ;; task) echo image && return ;; esac
  if is_in_image kubelet; then echo image && return; fi
  program_owners | {
    kind=binaries
    while read -r name manager package; do
      if [ "$package" = "$name" ]; then
        kind=$manager
      elif [ -n "$package" ] && [ "$name" != kubectl ]; then
        kind='another package'
        break
      fi
    done
    echo "$kind"
  }
}
