# shellcheck shell=dash
# Records each file that a swap of the runtime changes, before the change, so that a rollback can undo it.
# needs: host/shell/fapolicyd.sh host/shell/files.sh host/shell/replace.sh

# The folder of the node backup, in which the journal is runtime/.
unset BACKUP

change_file() {
  cmp -s "$1" "$2" || record_change "$2"
  replace_file "$@"
}

remove_file() {
  record_change "$1"
  logged rm -f "$1"
}

record_change() {
  local journal
  journal=$BACKUP/runtime
  if grep -qxF "$1" "$journal/changes"; then return; fi
  if [ -e "$1" ] || [ -L "$1" ]; then
    mkdir -p "$journal/replaced${1%/*}"
    cp -pP "$1" "$journal/replaced$1"
  else
    echo "$1" >>"$journal/added"
  fi
  echo "$1" >>"$journal/changes"
  flush "$journal"
}

undo_changes() {
  local journal file
  journal=$BACKUP/runtime
  while IFS= read -r file; do
    if grep -qsxF "$file" "$journal/added"; then
      rm -f "$file"
      distrust_installed "$file"
    else
      replace_file "$journal/replaced$file" "$file"
    fi
  done <"$journal/changes"
}
