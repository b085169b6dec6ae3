# shellcheck shell=sh disable=SC2153,SC2154
# A job is a function that runs detached from SSH, under the node's one lock. Its folder holds its program,
# its arguments, its log and, once it has ended, its exit status.

MOST_STARTS=3

# launcher lock DESCRIPTOR ownership|node SECONDS   the kernel frees it when the last process that has it ends
#          detach NAME PROGRAM [ARGUMENT...]
#          is_detached NAME
#          within SECONDS COMMAND...                ends with status 124 where the time ran out
#          reboot
launcher() {
  verb=$1
  shift
  if has_systemd; then "systemd_run_$verb" "$@"; else "setsid_$verb" "$@"; fi
}

lock_ownership() {
  launcher lock 7 ownership 30 || unknown 'another call is still claiming or releasing the node'
}

# Sets `owner` to the upgrade that has claimed the node, if any has.
read_owner() {
  owner=
  [ ! -s "$RUN/owner" ] || read -r owner <"$RUN/owner"
}

claim_node() {
  lock_ownership
  private_folder "$RUN/jobs/$1"
  socket=$(kubelet_flag container-runtime-endpoint)
  [ -z "$socket" ] || echo "${socket#unix://}" | write_file "$RUN/socket"
  read_owner
  [ "$owner" = "$1" ] || echo "$1" | write_file "$RUN/owner"
}

# fence UPGRADE ROUND prints why the node refuses such a job, if it does.
fence() {
  read_owner
  if [ "$owner" != "$1" ]; then
    echo "the node belongs to ${owner:-no upgrade} now"
    return
  fi
  for other in "$RUN/jobs/$1"/*-*; do
    other=${other##*/}
    if [ "$other" != '*-*' ] && [ "${other%%-*}" -gt "$2" ]; then
      echo "round ${other%%-*} has begun on the node"
      return
    fi
  done
}

# job UPGRADE ROUND STEP SECONDS FUNCTION [ARGUMENT...] starts the job unless it runs or has run, and reports.
job() {
  folder=$RUN/jobs/$1/$2-$3
  unit=belay-$1-$2-$3
  refusal=$(fence "$1" "$2")
  if [ -n "$refusal" ]; then
    printf 'state=refused\nline=%s\n' "$refusal"
    return
  fi
  reassure_guard

  # Liveness first: a job that ends between the two tests has written its status by the second.
  if ! launcher is_detached "$unit" && [ ! -f "$folder/exit" ]; then launch_job "$@"; fi
  for pause in 0.1 0.2 0.3 0.4; do
    [ -f "$folder/exit" ] && break
    sleep $pause
  done

  state=running most=40
  if [ -f "$folder/exit" ]; then read -r state <"$folder/exit" && most=300; fi
  echo "state=$state"
  tail -n $most "$folder/log" 2>/dev/null | cut -c 1-1000 | sed 's/^/line=/'
}

# inspect_job UPGRADE ROUND STEP
inspect_job() {
  if launcher is_detached "belay-$1-$2-$3"; then echo hasBegun=yes; else yes_if hasBegun test -f "$RUN/jobs/$1/$2-$3/exit"; fi
}

# With no process and no status, the job is new or was interrupted. Jobs look before they change, so it can run again.
launch_job() {
  private_folder "$folder"
  echo >>"$folder/starts"
  if [ "$(wc -l <"$folder/starts")" -gt $MOST_STARTS ]; then
    cause=$(sed -n 's/^belay-unknown: /: /p' "$folder/log" 2>/dev/null | tail -n 1)
    echo "interrupted $MOST_STARTS times$cause" >>"$folder/log"
    echo unsettled | write_file "$folder/exit"
    return
  fi
  save_program "$folder/program"
  printf '%s\n' "$@" | write_file "$folder/arguments"
  launcher detach "$unit" "$folder/program" run_job "$folder"
}

run_job() {
  folder=$1
  shift
  while IFS= read -r argument; do set -- "$@" "$argument"; done <"$folder/arguments"
  upgrade=$1 round=$2 seconds=$4
  shift 4

  exec >>"$folder/log" 2>&1
  if ! launcher lock 9 node "$seconds"; then
    echo 'an earlier change is still running on the node'
    state=unsettled
  elif [ -f "$folder/exit" ]; then
    return
  elif fence "$upgrade" "$round" | grep .; then
    state=refused
  else
    status=0
    export IN_JOB=yes
    launcher within "$seconds" sh "$0" "$@" || status=$?
    # With no status it counts as interrupted, and starts again.
    if ended_unknown $status; then return; fi
    case $status in 0) state=succeeded ;; 124) state=timed-out ;; *) state=failed ;; esac
  fi
  echo $state | write_file "$folder/exit"
}

# Saved with the job, so that an update of belay does not change a job under way.
save_program() {
  if [ "$0" != belay ]; then cat "$0"; else printf '%s\n' 'set -eu' "$program" '"$@"'; fi | write_file "$1"
}

# release_node UPGRADE prune|keep
release_node() {
  lock_ownership
  read_owner
  if [ "$owner" = "$1" ]; then
    if guard_is_armed || ! launcher lock 9 node 0; then
      echo released=no
      return
    fi
    unstage
    # On cgroup v1, systemd can keep the unit of a job that was killed.
    if has_systemd; then systemctl reset-failed 'belay-*' 2>/dev/null || true; fi
    if [ "$2" = prune ]; then prune_snapshots "$1" && retire_containers "$CONTAINERS"; fi
    rm -rf "$RUN"
    rmdir "$STATE" 2>/dev/null || true
  fi
  echo released=yes
}
