# shellcheck shell=sh
# Hand edits to the files that kubeadm writes: finding them, and carrying them over.

# intended_manifests installed|staged PHASE..., with kubeadm's configuration in INPUT. A dry run writes only to the
# folder that it is given.
intended_manifests() {
  if [ "$1" = staged ]; then kubeadm=$(staged_path kubeadm); else kubeadm=kubeadm; fi
  shift
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  printf '%s\n' "$INPUT" >"$folder/config"
  unset http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY
  for phase; do
    # shellcheck disable=SC2086 # two words
    said=$(bounded env "KUBEADM_INIT_DRYRUN_DIR=$folder" "$kubeadm" init phase $phase --config "$folder/config" --dry-run 2>&1 >/dev/null) ||
      die "error: $(echo "$said" | grep -v 'stack trace' | tail -n 1)"
  done
  find "$folder" -name '*.yaml' | while IFS= read -r file; do show_file manifest "$file"; done
  echo "version=$("$kubeadm" version --output short)"
}

read_edited_files() {
  for component in $COMPONENTS; do show_file manifest "$MANIFESTS/$component.yaml"; done
  show_file config "$KUBELET_CONFIG"
}

# make_patches UPGRADE VERSION USERS_FOLDER, with a line NAME CONTENT for each of ours in INPUT. They are made once,
# as kubeadm goes on to rewrite the files that they were read from.
make_patches() {
  build_once "$RUN/jobs/$1/patches-$2" fill_patches "$3"
  echo "folder=$RUN/jobs/$1/patches-$2"
}

fill_patches() {
  [ -z "$2" ] || cp -RL "$2/." "$1"
  printf '%s\n' "$INPUT" | while read -r name content; do
    [ -z "$name" ] || printf '%s\n' "$content" >"$1/$name"
  done
}
