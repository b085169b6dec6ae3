# shellcheck shell=dash
# Replaces the components' containers, and puts the old ones back.
# needs: distributions/containers.sh host/runtimes/docker-client.sh host/shell/curl.sh host/supervisors/container.sh
# needs: host/supervisors/supervisor.sh

definitions_folder() {
  private_folder "$RUN/jobs/$1/containers"
  echo "folder=$RUN/jobs/$1/containers"
}

# install_containers UPGRADE target|snapshot NAMES
install_containers() {
  local name present
  for name in $3; do
    echo "$name" >&2
    if [ "$2" = target ]; then replace_container "$RUN/jobs/$1/containers/$name" "$name"; else restore_container "$name"; fi
    present=$(container_id "$name")
    if [ -n "$present" ] && [ "$name" != "$VOLUME_CONTAINER" ]; then logged docker start "$name"; fi
  done >/dev/null
}

replace_control_plane() {
  install_containers "$1" "$2" "$CONTROL_PLANE_CONTAINERS"
}

# replace_container FILE NAME. The file's first line is the id of the container to replace, and its second line defines
# the new one. Each step checks the current state first, so an interrupted run can be resumed.
replace_container() {
  local present old
  [ -s "$1" ] || return 0
  present=$(container_id "$2")
  old=$(container_id "$OLD_PREFIX$2")
  if [ "$present" = "$(head -n 1 "$1")" ]; then
    stop_container "$2"
    # If an old container is already kept, the current one never passed the proof, so remove it.
    if [ -n "$old" ]; then docker rm "$2"; else logged docker rename "$2" "$OLD_PREFIX$2"; fi
    present=
  fi
  # A restart of Docker would start the old container again, and may already have done so.
  logged docker update --restart no "$OLD_PREFIX$2"
  stop_container "$OLD_PREFIX$2"
  [ -n "$present" ] || create_container "$1" "$2"
}

# container_id NAME. Assign the output to a variable before testing it, so that a Docker error ends the job and is not
# mistaken for a missing container.
container_id() {
  docker ps --all --quiet --no-trunc --filter "name=^/?$1\$"
}

create_container() {
  local made
  made=$(tail -n 1 "$1" | local_curl --unix-socket /var/run/docker.sock --header 'content-type: application/json' \
    --data-binary @- "http://localhost/containers/create?name=$2")
  case $made in '{"Id":'*) ;; *) die "error: Docker did not create $2: $made" ;; esac
}

restore_container() {
  local present old
  present=$(container_id "$1")
  old=$(container_id "$OLD_PREFIX$1")
  [ -n "$old" ] || return 0
  if [ -n "$present" ]; then
    stop_container "$1"
    docker rm --volumes "$1"
  fi
  [ "$1" = "$VOLUME_CONTAINER" ] || logged docker update --restart always "$OLD_PREFIX$1"
  logged docker rename "$OLD_PREFIX$1" "$1"
}

stop_container() {
  local stopping
  stopping=$(container_id "$1")
  [ -z "$stopping" ] || logged docker stop -t 10 "$1"
}

# remove_old_containers NAMES removes the old container of each name that also has a new one.
remove_old_containers() (
  [ "$SUPERVISOR" != container ] || cache_docker
  for name in $1; do
    if is_component "$name" && is_component "$OLD_PREFIX$name"; then docker rm --volumes "$OLD_PREFIX$name" >/dev/null; fi
  done
)
