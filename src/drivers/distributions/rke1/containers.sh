# shellcheck shell=sh disable=SC2034
# RKE1's containers. One that is replaced stays, stopped, under another name: that is the way back.

OLD=belay-old-
SIDEKICK=service-sidekick
# Each in the order of replacement. The others take their entrypoint from the sidekick that is there when they are made.
CONTROL_PLANE_CONTAINERS="$SIDEKICK kube-apiserver kube-controller-manager kube-scheduler"
NODE_CONTAINERS="$SIDEKICK nginx-proxy kube-proxy kubelet"
CONTAINERS='etcd kube-apiserver kube-controller-manager kube-scheduler nginx-proxy kube-proxy kubelet service-sidekick'

# container_field NAME TEMPLATE prints nothing where there is no such container, or Docker does not say.
container_field() {
  ask_docker container inspect --format "{{$2}}" "$1" 2>/dev/null || true
}

is_rkes() {
  [ "$SUPERVISOR" = container ] && [ -n "$(container_field "$1" 'index .Config.Labels "io.rancher.rke.container.name"')" ]
}

# container_flag NAME FLAG, which it also has while it is stopped or has been set aside.
container_flag() {
  for each in "$1" "$OLD$1"; do container_field "$each" 'join .Args "\n"' | grep . && break; done | sed -n "s/^--$2=//p" | tail -n 1
}

# cluster.yml's prefix_path moves it.
rke_kubernetes_folder() {
  container_field kubelet 'range .Mounts}}{{if eq .Destination "/etc/kubernetes"}}{{.Source}}{{end}}{{end'
}

# rke-tools traces its entrypoint, and prints the logins of private registries as it goes.
container_log() {
  # One that ends at once has said all before Docker notes its start.
  since=$(container_field "$1" 'if eq .State.Status "running"}}{{.State.StartedAt}}{{end')
  ask_docker logs --tail 300 ${since:+--since "$since"} "$1" 2>&1 | sed 's/{"auths".*}}//; /^++* /d' | as_log_lines
}

# Docker lists those that it has, and fails for the others.
inspect_containers() {
  docker_answers || return 0
  # shellcheck disable=SC2046 # names
  { ask_docker container inspect $(for name in $CONTAINERS; do echo "$name $OLD$name"; done) 2>/dev/null || true; } | encoded containers
}

# version_in_container PID NAME
version_in_container() {
  version_of_process "$(process_in "$1" "$(echo "$2" | cut -c 1-15)")"
}

inspect_image() {
  settings=$(ask_docker image inspect --format '{{json .Config}}' -- "$1")
  echo "config=$settings"
}

# containers_answering [NAME URL CERTIFICATE KEY]...
containers_answering() {
  while [ $# != 0 ]; do
    if answers "$2" ${3:+--cert "$3" --key "$4"}; then echo "answers=$1"; fi &
    shift 4
  done
  wait
}

# try_program IMAGE PROGRAM [ARGUMENT...]. Asked for its version, a program parses its flags and does no more.
try_program() {
  image=$1 tried=$2
  shift 2
  status=0
  said=$(bounded docker run --rm --network none --read-only --entrypoint "$tried" -- "$image" "$@" --version 2>&1) || status=$?
  yes_if accepts test $status = 0
  echo "$said" | grep -v '^ ' | head -n 50 | as_log_lines
}

# One such as the kubelet, or the one through which a login with no sudo becomes root.
starts_containers() {
  tools=$(docker ps --all --filter "name=$SIDEKICK\$" --format '{{.Image}}' | tail -n 1)
  slow=$(slowness) || return
  timeout $((60 * slow)) docker run --rm --privileged --pid host --network host --tmpfs /opt/rke-tools --entrypoint true -- "$tools"
}

definitions_folder() {
  private_folder "$RUN/jobs/$1/containers"
  echo "folder=$RUN/jobs/$1/containers"
}

# install_containers UPGRADE target|snapshot NAMES
install_containers() {
  for name in $3; do
    echo "$name" >&2
    if [ "$2" = target ]; then replace_container "$RUN/jobs/$1/containers/$name" "$name"; else take_back "$name"; fi
    present=$(id_of "$name")
    if [ -n "$present" ] && [ "$name" != $SIDEKICK ]; then shown docker start "$name"; fi
  done >/dev/null
}

replace_control_plane() {
  install_containers "$1" "$2" "$CONTROL_PLANE_CONTAINERS"
}

# replace_container DEFINITION NAME. Its first line is the id of the container to replace, and its second the new one.
# Every step looks first, so this goes on from wherever it was cut off.
replace_container() {
  [ -s "$1" ] || return 0
  present=$(id_of "$2")
  old=$(id_of "$OLD$2")
  if [ "$present" = "$(head -n 1 "$1")" ]; then
    stop_container "$2"
    # With an old one there already, this one was never proved.
    if [ -n "$old" ]; then docker rm "$2"; else shown docker rename "$2" "$OLD$2"; fi
    present=
  fi
  # Docker would start it again at its own next start, and may have done so.
  shown docker update --restart no "$OLD$2"
  stop_container "$OLD$2"
  [ -n "$present" ] || create_container "$1" "$2"
}

# Assign its answer before testing it: a Docker that fails must end the job, and not pass for a container that is gone.
id_of() {
  docker ps --all --quiet --no-trunc --filter "name=^/?$1\$"
}

create_container() {
  made=$(tail -n 1 "$1" | local_curl --unix-socket /var/run/docker.sock --header 'content-type: application/json' \
    --data-binary @- "http://localhost/containers/create?name=$2")
  case $made in '{"Id":'*) ;; *) die "error: Docker did not create $2: $made" ;; esac
}

take_back() {
  present=$(id_of "$1")
  old=$(id_of "$OLD$1")
  [ -n "$old" ] || return 0
  if [ -n "$present" ]; then
    stop_container "$1"
    docker rm --volumes "$1"
  fi
  [ "$1" = $SIDEKICK ] || shown docker update --restart always "$OLD$1"
  shown docker rename "$OLD$1" "$1"
}

stop_container() {
  stopping=$(id_of "$1")
  [ -z "$stopping" ] || shown docker stop -t 10 "$1"
}

# retire_containers NAMES removes the old one of each that has a successor.
retire_containers() (
  [ "$SUPERVISOR" != container ] || note_docker
  for name in $1; do
    if is_rkes "$name" && is_rkes "$OLD$name"; then docker rm --volumes "$OLD$name" >/dev/null; fi
  done
)
