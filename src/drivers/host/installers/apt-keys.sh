# shellcheck shell=dash
# A repository extends its signing key's expiry from time to time, but the node's copy keeps the old date. keyrings.ts
# stages renewed keyrings in $PACKAGES.keys, under their full paths, and they are installed with the packages.
# needs: host/installers/repositories.sh host/installers/selection.sh host/shell/files.sh host/shell/output.sh

# Prints the signed-by keyrings of the repositories that serve one minor version.
named_keyrings() {
  local file
  minor_repositories | while IFS= read -r file; do
    case $file in
    *.sources) sed -n 's/^[Ss]igned-[Bb]y: *//p' "$file" ;;
    *) minor_lines "$file" | sed -n 's/.*signed-by=\([^] ]*\).*/\1/p' ;;
    esac
  done | tr ', ' '\n' | sed -n '\#^/#p' | sort -u
}

show_keyrings() {
  local file
  while IFS= read -r file; do
    [ ! -f "$file" ] || echo "keyring=$(base64 <"$file" | tr -d '\n')|$file"
  done
}

# A repository that names no keyring is verified with any of the trusted ones.
open_keyrings() {
  rm -rf "$PACKAGES.keys"
  if [ "$MANAGER" != apt ] || [ -z "$(minor_repositories)" ]; then return; fi
  { named_keyrings | grep . || printf '%s\n' /etc/apt/trusted.gpg /etc/apt/trusted.gpg.d/*; } | show_keyrings
}

# fetch_release_keys MINOR uses apt's proxy and logins. If it finds no key, apt will later say that the key has expired.
fetch_release_keys() {
  local file address
  minor_repositories | while IFS= read -r file; do minor_lines "$file"; done | for_minor "$1" |
    grep -oE "[a-z+]+:/[^ ]*$MINOR_IN_URL" | sort -u | while read -r address; do
    rm -f "$PACKAGES.key"
    if /usr/lib/apt/apt-helper download-file "$address/Release.key" "$PACKAGES.key" </dev/null >&2; then
      head -c 262144 "$PACKAGES.key" | encoded key
    fi
  done
}

# stage_keyring PATH, with the keyring in INPUT as base64.
stage_keyring() {
  private_folder "$PACKAGES.keys${1%/*}"
  cp -pL "$1" "$PACKAGES.key"
  echo "$INPUT" | base64 -d >"$PACKAGES.key"
  flush "$PACKAGES.key"
  mv "$PACKAGES.key" "$PACKAGES.keys$1"
}

# renewed_keyrings FOLDER prints the path on the node of each keyring that is staged in the folder.
renewed_keyrings() {
  [ ! -d "$1" ] || find "$1" -type f -printf '/%P\n'
}

# with_renewed_keyrings COMMAND... mounts the renewed keyrings over the node's, for that command only.
with_renewed_keyrings() {
  [ -d "$PACKAGES.keys" ] || { "$@"; return; }
  # shellcheck disable=SC2016 # for that shell
  unshare --mount sh -ec 'find "$0" -type f -printf "/%P\n" | while IFS= read -r file; do mount --bind "$0$file" "$file"; done; exec "$@"' \
    "$PACKAGES.keys" "$@"
}
