# shellcheck shell=dash
# Rehearsal: tries the programs and images that an upgrade would install.
# needs: host/installers/binaries.sh host/installers/owners.sh host/installers/staged-path.sh host/shell/look.sh
# needs: host/shell/output.sh

# try_out target|current PROGRAM [ARGUMENT...] runs it with no network, as the user nobody, with INPUT as the file
# /proc/self/fd/4. That user can open neither the program nor the file by name, so both are passed as descriptors.
try_out() {
  local tried folder status output
  if [ "$1" = target ]; then tried=$(staged_path "$2"); else tried=$(program_path "$2"); fi
  shift 2
  folder=$(mktemp -d)
  printf '%s\n' "${INPUT:-}" >"$folder/config"
  exec 3<"$tried" 4<"$folder/config"
  rm -rf "$folder"
  cd /
  status=0
  output=$(bounded unshare --net nsenter --net=/proc/self/ns/net --setuid 65534 --setgid 65534 /proc/self/fd/3 "$@" 2>&1) || status=$?
  echo "status=$status"
  echo "$output" | head -c 200000 | encoded said
}

# registry_serves HOST PATH. It has no registry credentials, so `serves=no` does not mean that a pull would fail.
registry_serves() {
  local addresses address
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
