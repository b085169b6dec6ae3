# shellcheck shell=dash
# On LinuxKit the system's containerd runs the kubelet as a task, once, at the boot. Such a node has only BusyBox.
# needs: host/shell/look.sh host/shell/processes.sh

system_ctr() {
  bounded ctr --namespace services.linuxkit "$@"
}

# list_services tasks|containers [OPTION]. A node with no ctr has none.
list_services() {
  local listed
  listed=$1
  shift
  system_ctr "$listed" list "$@" 2>/dev/null || [ $? = 127 ] || unknown "the system's containerd does not list its $listed"
}

# task_field NAME COLUMN, where 2 is the process and 3 the state.
task_field() {
  list_services tasks | awk -v name="$1" -v column="$2" '$1 == name { print $column }'
}

# Avoids grep -q, which would close the pipe early and kill ctr. That would count as a failed look.
task_has_kubelet() {
  case $NL$(list_services containers --quiet)$NL in *"${NL}kubelet$NL"*) ;; *) return 1 ;; esac
}

# Prints the task of the containerd that serves CRI, or nothing where that is the system's own containerd.
runtime_task() {
  list_services containers --quiet | grep -x -e cri -e '.*containerd' | head -n 1
}

task_runtime_pid() {
  local task
  task=$(runtime_task)
  if [ -n "$task" ]; then process_in "$(task_field "$task" 2)" containerd; else pidof containerd | xargs -n 1 | sort -n | head -n 1; fi
}

# in_service_mounts PID COMMAND... runs the command in the mount namespace of that process, or directly on a node with
# systemd.
in_service_mounts() {
  local service
  service=$1
  shift
  if has_systemd; then logged "$@"; else logged nsenter -t "$service" -m -- "$@"; fi
}

# look_in_service_mounts PID PROGRAM [ARGUMENT...] does the same for a look.
look_in_service_mounts() {
  local service
  service=$1
  shift
  if has_systemd; then bounded "$@"; else bounded nsenter -t "$service" -m -- "$@"; fi
}
