# shellcheck shell=sh
# Trying what an upgrade would bring, while the node stays as it is.

SCRATCH=
SCRATCH_PARENTS='/var/lib /usr/local /opt'
LEAST_SCRATCH_KIBIBYTES=1048576

# open_scratch ID
open_scratch() {
  sweep_scratch
  for parent in $SCRATCH_PARENTS; do
    if [ ! -w "$parent" ] || is_noexec "$parent"; then continue; fi
    [ $(($(stat -f -c '%a * %S / 1024' "$parent"))) -ge $LEAST_SCRATCH_KIBIBYTES ] || continue
    mkdir -m 700 "$parent/.belay-scratch.$1"
    echo "folder=$parent/.belay-scratch.$1"
    return
  done
  die "error: none of $SCRATCH_PARENTS has 1 GiB free from which programs may run"
}

# Those of a plan that was killed.
sweep_scratch() {
  for left in $SCRATCH_PARENTS; do
    find "$left/" -maxdepth 1 -type d -name '.belay-scratch.*' -mmin +60 -exec rm -rf {} + 2>/dev/null || true
  done
}

# in_scratch FOLDER FUNCTION [ARGUMENT...]
in_scratch() {
  # shellcheck disable=SC2034 # for staging
  SCRATCH=$1 RUN=$1
  shift
  "$@"
}

close_scratch() {
  rm -rf "$SCRATCH"
  distrust_staged
}

# try_out target|current PROGRAM [ARGUMENT...], with INPUT as the file /proc/self/fd/4. It runs as nobody, who can
# reach neither file by its name, and with no network.
try_out() {
  if [ "$1" = target ]; then tried=$(staged_path "$2"); else tried=$(program_path "$2"); fi
  shift 2
  folder=$(mktemp -d)
  printf '%s\n' "${INPUT:-}" >"$folder/config"
  exec 3<"$tried" 4<"$folder/config"
  rm -rf "$folder"
  cd /
  status=0
  said=$(bounded unshare --net nsenter --net=/proc/self/ns/net --setuid 65534 --setgid 65534 /proc/self/fd/3 "$@" 2>&1) || status=$?
  echo "status=$status"
  echo "$said" | head -c 200000 | encoded said
}

# registry_serves HOST PATH. Without the runtime's logins, so a no decides nothing.
registry_serves() {
  addresses=$(grep -so 'https\{0,1\}://[^"]*' "/etc/containerd/certs.d/$1/hosts.toml") || addresses=https://$1
  use_runtime_proxy
  for address in $addresses; do
    if curl -q --silent --fail --head --location --globoff --max-time 8 --output /dev/null \
      --header 'accept: application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.list.v2+json, */*' \
      --url "${address%/}/v2/$2"; then
      echo serves=yes
      return
    fi
  done
  echo serves=no
}
