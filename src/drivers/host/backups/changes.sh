# shellcheck shell=dash
# What has changed on the node since its backup.
# needs: host/backups/folders.sh

# changes_since_backup UPGRADE prints each program and file that differs. Of a file's settings it prints only the names.
changes_since_backup() {
  local backup kept live
  backup=$(snapshot_of "$1")
  [ -d "$backup/files" ] || return 0
  for kept in "$backup"/bin/*; do
    live=$(command -v "${kept##*/}") || continue
    cmp -s "$kept" "$live" || echo "changed=$live"
  done
  find "$backup/files" -type f | sort | while IFS= read -r kept; do
    live=${kept#"$backup/files"}
    if [ ! -f "$live" ]; then
      echo "changed=$live is gone"
    elif ! cmp -s "$kept" "$live"; then
      echo "changed=$live:$(changed_settings "$kept" "$live")"
    fi
  done
}

# changed_settings ONE OTHER prints the names of the keys and flags that are not alike in both files.
changed_settings() {
  { settings_in "$1" && settings_in "$2"; } | sort | uniq -u |
    sed -n 's/^\(--[a-z][a-z0-9-]*\).*/ \1/p; s/^ *\([A-Za-z][A-Za-z_]*\) *[:=].*/ \1/p' | sort -u | head -n 10 | tr -d '\n'
}

# Prints each setting once, with a line for each flag.
settings_in() {
  awk '{ gsub(/[" ]--/, "\n--"); print }' "$1" | sed 's/[" ]*$//' | sort -u
}
