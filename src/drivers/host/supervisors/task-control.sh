# shellcheck shell=dash
# Stops and starts the tasks of the system's containerd.
# needs: host/shell/output.sh host/supervisors/task.sh

TASK_START_MARK='belay starts this task'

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
  if has_task "$1"; then logged system_ctr tasks delete --force "$1"; fi
}

# A task that has ended keeps its name until it is deleted.
task_start() {
  if [ "$(task_field "$1" 3)" = RUNNING ]; then return; fi
  task_stop "$1" 1
  echo "$TASK_START_MARK" >>"/var/log/$1.log"
  logged system_ctr tasks start --detach --log-uri "file:///var/log/$1.log" "$1"
}

# task_log NAME prints its log since belay last started it, or else all that the image's logger has written.
task_log() {
  local file
  for file in "/var/log/$1.out.log" "/var/log/$1.err.log" "/var/log/$1.log"; do tail -n 200 "$file" 2>/dev/null || true; done |
    awk -v mark="$TASK_START_MARK" '{ lines[++count] = $0 } $0 == mark { count = 0 } END { for (i = 1; i <= count; i++) print lines[i] }' |
    as_log_lines
}
