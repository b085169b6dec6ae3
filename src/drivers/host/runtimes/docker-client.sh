# shellcheck shell=dash
# Asks Docker, which may be stopped or hung.
# needs: host/shell/look.sh host/systemd/query.sh

DOCKER_IS_HUNG=

# Checks once whether Docker is hung. Waiting for it at every query would exceed the call's idle timeout.
cache_docker() {
  docker_answers || [ $? != "$SILENT" ] || DOCKER_IS_HUNG=yes
}

# It fails if Docker is stopped, since a request to the socket would start it.
ask_docker() {
  [ -z "$DOCKER_IS_HUNG" ] || return "$SILENT"
  unit_is_active docker || return 1
  with_longer_retry within_wait docker "$@" && return
  set -- $? "$1"
  [ "$1" = "$SILENT" ] || return "$1"
  # Callers treat a timeout as Docker being down. If `docker version` still works, Docker is up, so report unknown.
  [ "$2" = version ] || ! docker_answers || unknown "docker $2 gave no answer"
  return "$SILENT"
}

docker_version() {
  ask_docker version --format '{{.Server.Version}}' 2>/dev/null
}

docker_answers() {
  docker_version >/dev/null
}

# container_field NAME TEMPLATE prints nothing if there is no such container, or Docker gives no answer.
container_field() {
  ask_docker container inspect --format "{{$2}}" "$1" 2>/dev/null || true
}

docker_running() {
  or_unknown ask_docker ps --quiet --no-trunc | sed 's/^/id=/'
}

docker_process() {
  echo "pid=$(container_field "$1" .State.Pid)"
}
