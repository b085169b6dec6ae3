# shellcheck shell=dash
# A monitor is the process that watches a pod or a container, and outlives the runtime: containerd's shim, or CRI-O's
# conmon. belay counts none for Docker.
# needs: host/runtimes/runtime.sh host/shell/look.sh host/shell/processes.sh host/shell/text.sh

monitor_pids() {
  by_runtime containerd_monitor_pids crio_monitor_pids true
}

# Prints lines of VERSION|OCI RUNTIME|ITS ROOT.
describe_monitors() {
  by_runtime containerd_monitors crio_monitors true
}

# Only Kubernetes' runc shims: not Docker's, nor those of gVisor or Kata, which have versions of their own.
containerd_monitor_pids() {
  local shim words
  for shim in $(processes_named containerd-shim); do
    find_words "$shim" cmdline
    # shellcheck disable=SC2153 # find_words sets it
    words=$WORDS$NL
    case ${words%%"$NL"*} in *containerd-shim | *containerd-shim-runc-v[12]) ;; *) continue ;; esac
    case $words in *"-namespace${NL}k8s.io$NL"*) echo "$shim" ;; esac
  done
}

# A shim's working folder is its pod's bundle.
containerd_monitors() {
  local kinds shim oci is_seen kind output
  kinds=
  for shim in $(containerd_monitor_pids); do
    oci=
    # The `runtime` file has no final newline, and is empty or missing for the default OCI runtime.
    { read -r oci <"/proc/$shim/cwd/runtime"; } 2>/dev/null || [ -d "/proc/$shim/cwd/" ] || continue
    oci=${oci:-runc} is_seen=
    # Ask for the version only once for each pair of shim program and OCI runtime.
    for kind in $kinds; do
      # shellcheck disable=SC3013 # dash and BusyBox have it
      if [ "${kind#*:}" = "$oci" ] && [ "/proc/${kind%%:*}/exe" -ef "/proc/$shim/exe" ]; then is_seen=yes; fi
    done
    [ -z "$is_seen" ] || continue
    # Skip a shim that has just ended, or it would count as one of an unknown version.
    output=$(bounded "/proc/$shim/exe" -v 2>/dev/null) || [ -d "/proc/$shim/cwd/" ] || continue
    kinds="$kinds $shim:$oci"
    output=${output#*Version:}
    echo "${output%%[[:cntrl:]]*}|$oci|"
  done
}

# podman uses conmon too, but gives no container a name that starts with k8s_.
crio_monitor_pids() {
  local monitor
  for monitor in $(processes_named '\(crio-\)\{0,1\}conmon'); do
    case $(read_process "$monitor" cmdline) in *"${NL}k8s_"*) echo "$monitor" ;; esac
  done
}

# conmon's version does not matter.
crio_monitors() {
  local monitor words oci
  for monitor in $(crio_monitor_pids); do
    words=$(read_process "$monitor" cmdline)
    case $words in *"$NL-r$NL"*) oci=${words#*"$NL-r$NL"} ;; *) continue ;; esac
    echo "|${oci%%"$NL"*}|$(values_in "$words" --root=)"
  done
}
