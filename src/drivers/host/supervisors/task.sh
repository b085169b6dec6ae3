# shellcheck shell=sh
# The system's containerd runs the kubelet as a task, as on LinuxKit: once, at the boot. There is only BusyBox.

TASK_START_MARK='belay starts this task'

system_ctr() {
  bounded ctr --namespace services.linuxkit "$@"
}

# list_services tasks|containers [OPTION]. A node with no ctr has none.
list_services() {
  listed=$1
  shift
  system_ctr "$listed" list "$@" 2>/dev/null || [ $? = 127 ] || unknown "the system's containerd does not list its $listed"
}

# task_field NAME COLUMN, where 2 is the process and 3 the state.
task_field() {
  list_services tasks | awk -v name="$1" -v column="$2" '$1 == name { print $column }'
}

has_task() {
  [ -n "$(task_field "$1" 3)" ]
}

# task_stop NAME SECONDS
task_stop() {
  system_ctr tasks kill "$1" 2>/dev/null || true
  for _ in $(seq $(($2 * 5))); do
    [ "$(task_field "$1" 3)" = RUNNING ] || break
    sleep 0.2
  done
  if has_task "$1"; then shown system_ctr tasks delete --force "$1"; fi
}

# A task that has ended keeps its name until it is deleted.
task_start() {
  if [ "$(task_field "$1" 3)" = RUNNING ]; then return; fi
  task_stop "$1" 1
  echo "$TASK_START_MARK" >>"/var/log/$1.log"
  shown system_ctr tasks start --detach --log-uri "file:///var/log/$1.log" "$1"
}

# Since belay last started it, or else all that the image's logger has written.
task_log() {
  for file in "/var/log/$1.out.log" "/var/log/$1.err.log" "/var/log/$1.log"; do tail -n 200 "$file" 2>/dev/null || true; done |
    awk -v mark="$TASK_START_MARK" '{ lines[++count] = $0 } $0 == mark { count = 0 } END { for (i = 1; i <= count; i++) print lines[i] }' |
    as_log_lines
}

# Not `grep -q`: its early end would kill ctr, which counts as a failed look.
task_has_kubelet() {
  case $NL$(list_services containers --quiet)$NL in *"${NL}kubelet$NL"*) ;; *) return 1 ;; esac
}

task_kubelet_pid() {
  process_in "$(task_field kubelet 2)" kubelet
}

task_kubelet_start_facts() {
  process_start_facts "$1"
}

task_kubelet_stop() {
  task_stop kubelet 30
}

task_kubelet_start() {
  task_start kubelet
}

task_kubelet_log() {
  task_log kubelet
}

# Only the image's start script knows, and only a new image changes that.
task_kubelet_outlasts_runtime() { :; }

task_order_services() { :; }

task_kubelet_at_boot() {
  if [ "$(task_field kubelet 3)" = STOPPED ]; then
    echo ended
  elif inspect_kubelet | grep -qx healthy=yes; then
    echo after-runtime
  else
    echo not-started
  fi
}

# The containerd that serves CRI may be a task too, or be the system's own.
runtime_task() {
  list_services containers --quiet | grep -x -e cri -e '.*containerd' | head -n 1
}

task_runtime_pid() {
  task=$(runtime_task)
  if [ -n "$task" ]; then process_in "$(task_field "$task" 2)" containerd; else pidof containerd | xargs -n 1 | sort -n | head -n 1; fi
}

# beside PID COMMAND... runs it among the files that a service sees, which on other nodes are the node's.
beside() {
  service=$1
  shift
  if has_systemd; then shown "$@"; else shown nsenter -t "$service" -m -- "$@"; fi
}

# look_beside PID PROGRAM [ARGUMENT...] is `beside` for a look.
look_beside() {
  service=$1
  shift
  if has_systemd; then bounded "$@"; else bounded nsenter -t "$service" -m -- "$@"; fi
}
