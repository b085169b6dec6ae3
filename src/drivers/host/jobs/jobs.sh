# shellcheck shell=dash
# A job is a function that runs detached from SSH, under the node's one lock. Its folder holds its program,
# its arguments, its log and, once it has ended, its exit status.
# needs: host/guard/state.sh host/jobs/launcher.sh host/jobs/owner.sh host/shell/files.sh host/shell/look.sh

# job UPGRADE ROUND STEP SECONDS FUNCTION [ARGUMENT...] starts the job unless it runs or has run, and prints its state.
job() {
  local folder unit refusal pause state most
  folder=$RUN/jobs/$1/$2-$3
  unit=belay-$1-$2-$3
  refusal=$(why_refused "$1" "$2")
  if [ -n "$refusal" ]; then
    printf 'state=refused\nline=%s\n' "$refusal"
    return
  fi
  reassure_guard

  # Check the process before the status file: a job that ends between the two checks has written the file by then.
  if ! is_detached "$unit" && [ ! -f "$folder/exit" ]; then launch_job "$folder" "$unit" "$@"; fi
  for pause in 0.1 0.2 0.3 0.4; do
    [ -f "$folder/exit" ] && break
    sleep $pause
  done

  state=running most=40
  if [ -f "$folder/exit" ]; then read -r state <"$folder/exit" && most=300; fi
  echo "state=$state"
  tail -n $most "$folder/log" 2>/dev/null | cut -c 1-1000 | sed 's/^/line=/'
}

# why_refused UPGRADE ROUND prints why the node refuses such a job, if it does.
why_refused() {
  local other
  read_owner
  if [ "$OWNER" != "$1" ]; then
    echo "the node belongs to ${OWNER:-no upgrade} now"
    return
  fi
  for other in "$RUN/jobs/$1"/[0-9]*-*; do
    other=${other##*/}
    if [ "$other" != '[0-9]*-*' ] && [ "${other%%-*}" -gt "$2" ]; then
      echo "round ${other%%-*} has begun on the node"
      return
    fi
  done
}

# inspect_job UPGRADE ROUND STEP
inspect_job() {
  if is_detached "belay-$1-$2-$3"; then echo hasBegun=yes; else yes_if hasBegun test -f "$RUN/jobs/$1/$2-$3/exit"; fi
}

# launch_job FOLDER UNIT ARGUMENT... A job with no process and no status is new or was interrupted. Running it again is
# safe, since every job checks the node's state before it changes anything.
launch_job() {
  local folder unit cause
  folder=$1 unit=$2
  shift 2
  private_folder "$folder"
  echo >>"$folder/starts"
  if [ "$(wc -l <"$folder/starts")" -gt "$MAX_STARTS" ]; then
    cause=$(sed -n 's/^belay-unknown: /: /p' "$folder/log" 2>/dev/null | tail -n 1)
    echo "interrupted $MAX_STARTS times$cause" >>"$folder/log"
    echo unsettled | write_file "$folder/exit"
    return
  fi
  save_program "$folder/program"
  printf '%s\n' "$@" | write_file "$folder/arguments"
  detach "$unit" "$folder/program" run_job "$folder"
}

run_job() {
  local folder argument upgrade round seconds state status
  folder=$1
  shift
  while IFS= read -r argument; do set -- "$@" "$argument"; done <"$folder/arguments"
  upgrade=$1 round=$2 seconds=$4
  shift 4

  exec >>"$folder/log" 2>&1
  if ! take_lock 9 node "$seconds"; then
    echo 'an earlier change is still running on the node'
    state=unsettled
  elif [ -f "$folder/exit" ]; then
    return
  elif why_refused "$upgrade" "$round" | grep .; then
    state=refused
  else
    status=0
    export IN_JOB=yes
    run_within "$seconds" sh "$0" "$@" || status=$?
    # Write no status after `unknown`, so that the job counts as interrupted and is started again.
    if ended_unknown $status; then return; fi
    case $status in 0) state=succeeded ;; 124) state=timed-out ;; *) state=failed ;; esac
  fi
  echo $state | write_file "$folder/exit"
}
