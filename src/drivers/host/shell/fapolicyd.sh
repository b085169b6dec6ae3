# shellcheck shell=dash
# fapolicyd refuses programs that are in no package and in none of its trust files, whose lines are PATH SIZE SHA256.
# belay edits those files itself, since fapolicyd-cli rewrites them in place, so that a crash can empty one, and treats
# a path as a prefix.
# needs: host/shell/files.sh host/shell/look.sh

FAPOLICYD=/etc/fapolicyd
FAPOLICYD_PIPE=/run/fapolicyd/fapolicyd.fifo
# The entries that fapolicyd has yet to load. It loads them all when it starts, so this need not survive a reboot.
UNLOADED_TRUST=/run/belay-trust
TRUST_SECONDS=120

# Whether fapolicyd reads trust files, as it does by default. A stopped fapolicyd counts, as it may start at boot.
has_trust_files() {
  [ -d "$FAPOLICYD/trust.d" ] && ! grep '^ *trust *=' "$FAPOLICYD/fapolicyd.conf" | grep -qv file
}

# Prints nothing unless fapolicyd is running and enforcing.
inspect_fapolicyd() {
  [ -p "$FAPOLICYD_PIPE" ] || return 0
  if grep -q '^ *permissive *= *1' "$FAPOLICYD/fapolicyd.conf"; then return; fi
  yes_if fapolicydReadsFiles has_trust_files
}

# trust_staged PATH... trusts these programs, and those in these folders, and returns once they can run.
trust_staged() {
  local files path entry lists
  has_trust_files || return 0
  (
    lock_trust
    files=$(find "$@" -type f -perm -100 -exec readlink -f {} +)
    printf '%s\n' "$files" | while IFS= read -r path; do
      # Skip staged archives: they are executable too, but start with gzip's magic bytes.
      if [ -z "$path" ] || [ "$(head -c 2 "$path")" = "$(printf '\037\213')" ]; then continue; fi
      entry=$(trust_entry "$path" "$path")
      lists=$(lists_naming "$path")
      set_entry "${lists:-$FAPOLICYD/trust.d/belay-staged}" "$path" "$entry"
    done
  )
  load_trust
}

# Removes the entries of staged programs that are gone.
distrust_staged() {
  local list kept entry
  [ -f "$FAPOLICYD/trust.d/belay-staged" ] || return 0
  (
    lock_trust
    list=$FAPOLICYD/trust.d/belay-staged
    [ -f "$list" ] || exit 0
    kept=$(while IFS= read -r entry; do [ ! -f "${entry% * *}" ] || printf '%s\n' "$entry"; done <"$list")
    write_list "$list" "$kept"
  )
  load_trust
}

# trust_installed FROM TO runs before FROM replaces TO, and takes effect with load_trust. If a trust file already lists
# TO, that entry is changed, since fapolicyd reads only the first entry for a path.
trust_installed() {
  local own path entry lists was
  has_trust_files && [ -f "$1" ] && [ -x "$1" ] && [ ! -L "$1" ] || return 0
  (
    lock_trust
    own=$FAPOLICYD/trust.d/belay-installed
    path=$(resolved_path "$2")
    entry=$(trust_entry "$1" "$path")
    lists=$(lists_naming "$path")
    if grep -qsxF "# was $entry" "$own"; then
      set_entry "$own" "$path" ''
    elif [ -n "$lists" ]; then
      set_entry "$lists" "$path" "$entry"
    elif [ ! -f "$2" ]; then
      set_entry "$own" "$path" "$entry"
    else
      # Record the unlisted old program as `# was`, so that a rollback to it removes belay's entry.
      was=$(trust_entry "$2" "$path")
      [ "$was" = "$entry" ] || set_entry "$own" "$path" "$(printf '# was %s\n%s' "$was" "$entry")"
    fi
  )
}

# distrust_installed PATH, for a program that a rollback removes.
distrust_installed() {
  local path
  [ -f "$FAPOLICYD/trust.d/belay-installed" ] || return 0
  (
    lock_trust
    path=$(resolved_path "$1")
    set_entry "$FAPOLICYD/trust.d/belay-installed" "$path" ''
  )
}

# fapolicyd-cli only asks for a reload, which takes seconds. So this waits until the database has the new entries.
load_trust() {
  local wanted
  [ -f "$UNLOADED_TRUST" ] || return 0
  (
    lock_trust
    [ -f "$UNLOADED_TRUST" ] || exit 0
    if [ -p "$FAPOLICYD_PIPE" ]; then
      wanted=$(with_trust_files grep -hxFf "$UNLOADED_TRUST" | grep '^/' | sort -u)
      timeout 30 fapolicyd-cli --update >&2 || die 'error: fapolicyd takes no request to reload its trust database'
      [ -z "$wanted" ] || await_trust "$wanted"
    fi
    rm "$UNLOADED_TRUST"
  )
}

# await_trust ENTRIES. --dump-db takes no lock, and can fail in the middle of a reload.
await_trust() {
  local since polls
  read_clock
  since=$CLOCK polls=0
  until [ "$(timeout 30 fapolicyd-cli --dump-db | cut -d ' ' -f 2- | grep -xF "$1" | sort -u)" = "$1" ]; do
    read_clock
    [ $((CLOCK - since)) -lt $((TRUST_SECONDS * 100)) ] ||
      die "error: fapolicyd has not loaded its trust files within $TRUST_SECONDS s; see journalctl -u fapolicyd"
    polls=$((polls + 1))
    [ $((polls % 10)) != 0 ] || echo 'waiting for fapolicyd to load its trust files' >&2
    sleep 1
  done
}

# Holds the lock until the subshell ends. A plan may stage programs while a job installs others.
lock_trust() {
  exec 5<"$FAPOLICYD"
  for _ in $(seq 30); do
    if timeout 10 flock 5; then return; fi
    # Without output, the call would reach its idle timeout.
    echo "waiting for the lock on $FAPOLICYD" >&2
  done
  die "error: another program has locked $FAPOLICYD for 5 minutes"
}

# fapolicyd knows a file by its path with every link resolved.
resolved_path() {
  local place
  place=$(readlink -m "${1%/*}/") && printf '%s\n' "${place%/}/${1##*/}"
}

# trust_entry FILE PATH
trust_entry() {
  local size sum
  size=$(stat -L -c %s "$1") && sum=$(sha256sum <"$1") && printf '%s\n' "$2 $size ${sum%% *}"
}

# with_trust_files COMMAND... adds every trust file to the command's arguments.
with_trust_files() {
  find "$FAPOLICYD" -type f \( -path "$FAPOLICYD/fapolicyd.trust" -o -path "$FAPOLICYD/trust.d/*" \) -exec "$@" {} +
}

lists_naming() {
  # shellcheck disable=SC2016 # for awk
  with_trust_files env "NAMED=$1" awk '{ sub(/ [^ ]+ [^ ]+ *$/, "") } $0 == ENVIRON["NAMED"] && !seen[FILENAME]++ { print FILENAME }'
}

# set_entry LISTS PATH ENTRY. LISTS has a trust file on each line. An empty entry removes the path and its `# was` line.
set_entry() {
  local list old new
  printf '%s\n' "$1" | while IFS= read -r list; do
    old=
    [ ! -f "$list" ] || old=$(cat "$list")
    new=$(printf %s "$old" | NAMED=$2 ENTRY=$3 awk '
      BEGIN { entry = ENVIRON["ENTRY"] }
      { path = $0; sub(/ [^ ]+ [^ ]+ *$/, "", path); if (entry == "") sub(/^# was /, "", path) }
      path != ENVIRON["NAMED"] { print; next }
      entry != "" && !done++ { print entry }
      END { if (entry != "" && !done) print entry }')
    [ "$new" != "$old" ] || continue
    printf '%s\n' "$3" >>"$UNLOADED_TRUST"
    write_list "$list" "$new"
  done
}

# write_list LIST TEXT. The draft lies outside trust.d, where fapolicyd reads every file.
write_list() {
  local draft
  : >>"$UNLOADED_TRUST"
  if [ -z "$2" ]; then
    rm -f "$1"
    return
  fi
  draft=$FAPOLICYD/.belay-new
  rm -f "$draft"
  [ ! -f "$1" ] || cp -p "$1" "$draft"
  printf '%s\n' "$2" >"$draft"
  flush "$draft"
  label_and_rename "$draft" "$1" "$FAPOLICYD/fapolicyd.conf"
}
