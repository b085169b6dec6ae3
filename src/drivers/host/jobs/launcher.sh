# shellcheck shell=dash disable=SC2034
# Runs programs that outlive the SSH session, with systemd or without.
# needs: host/jobs/setsid.sh host/jobs/systemd-run.sh host/shell/files.sh

# How many times belay starts a job, or a step of the guard, before it gives up.
MAX_STARTS=3

# take_lock DESCRIPTOR ownership|node SECONDS. The kernel frees the lock when the last process that has it ends.
take_lock() {
  if has_systemd; then systemd_run_lock "$@"; else setsid_lock "$@"; fi
}

# detach NAME PROGRAM [ARGUMENT...]
detach() {
  if has_systemd; then systemd_run_detach "$@"; else setsid_detach "$@"; fi
}

# is_detached NAME
is_detached() {
  if has_systemd; then systemd_run_is_detached "$@"; else setsid_is_detached "$@"; fi
}

# run_within SECONDS COMMAND... returns 124 if the time runs out.
run_within() {
  if has_systemd; then systemd_run_within "$@"; else setsid_within "$@"; fi
}

reboot_soon() {
  if has_systemd; then systemd_run_reboot; else setsid_reboot; fi
}

# save_program FILE writes this call's shell code as a script, which runs the function that its arguments name.
# A job or a guard runs from such a file, so that an update of belay does not change one that is under way.
save_program() {
  if [ "$0" != belay ]; then cat "$0"; else printf '%s\n' 'set -eu' "$PROGRAM" '"$@"'; fi | write_file "$1"
}
