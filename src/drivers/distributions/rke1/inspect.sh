# shellcheck shell=dash
# Looks at RKE1's containers and images.
# needs: distributions/containers.sh host/runtimes/docker-client.sh host/shell/curl.sh host/shell/look.sh
# needs: host/shell/output.sh host/shell/processes.sh host/shell/versions.sh host/supervisors/container.sh

# `docker inspect` fails if any container is missing, but still prints the others.
inspect_containers() {
  local name
  docker_answers || return 0
  # shellcheck disable=SC2046 # names
  { ask_docker container inspect $(for name in $CONTAINERS; do echo "$name $OLD_PREFIX$name"; done) 2>/dev/null || true; } | encoded containers
}

# version_in_container PID NAME
version_in_container() {
  version_of_process "$(process_in "$1" "$(echo "$2" | cut -c 1-15)")"
}

inspect_image() {
  local settings
  settings=$(ask_docker image inspect --format '{{json .Config}}' -- "$1")
  echo "config=$settings"
}

# containers_answering [NAME URL CERTIFICATE KEY]...
containers_answering() {
  while [ $# != 0 ]; do
    if url_answers "$2" ${3:+--cert "$3" --key "$4"}; then echo "answers=$1"; fi &
    shift 4
  done
  wait
}

# try_program IMAGE PROGRAM [ARGUMENT...]. With --version, the program only parses its flags and exits.
try_program() {
  local image tried status output
  image=$1 tried=$2
  shift 2
  status=0
  output=$(bounded docker run --rm --network none --read-only --entrypoint "$tried" -- "$image" "$@" --version 2>&1) || status=$?
  yes_if accepts test $status = 0
  echo "$output" | grep -v '^ ' | head -n 50 | as_log_lines
}
