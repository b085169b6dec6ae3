# shellcheck shell=sh
# fapolicyd refuses programs that are in no package and in none of its trust files. A line of those is PATH SIZE SHA256.
# They are edited here: fapolicyd-cli rewrites one in place, which a crash can empty, and takes a path for a prefix.

FAPOLICYD=/etc/fapolicyd
FAPOLICYD_PIPE=/run/fapolicyd/fapolicyd.fifo
# The entries that fapolicyd has yet to load. It loads them all when it starts, so this need not outlast a reboot.
UNLOADED_TRUST=/run/belay-trust
TRUST_SECONDS=120

# Whether it runs now or not, since it may at the next boot. Where `trust` is not set, it reads the files.
has_trust_files() {
  [ -d "$FAPOLICYD/trust.d" ] && ! grep '^ *trust *=' "$FAPOLICYD/fapolicyd.conf" | grep -qv file
}

# Prints nothing where it refuses nothing.
inspect_fapolicyd() {
  [ -p "$FAPOLICYD_PIPE" ] || return 0
  if grep -q '^ *permissive *= *1' "$FAPOLICYD/fapolicyd.conf"; then return; fi
  yes_if fapolicydReadsFiles has_trust_files
}

# trust_staged PATH... trusts these programs, and those in these folders, and returns once they can run.
trust_staged() {
  has_trust_files || return 0
  (
    lock_trust
    files=$(find "$@" -type f -perm -100 -exec readlink -f {} +)
    printf '%s\n' "$files" | while IFS= read -r path; do
      # A staged archive has the mode of a program, and gzip's first two bytes.
      if [ -z "$path" ] || [ "$(head -c 2 "$path")" = "$(printf '\037\213')" ]; then continue; fi
      entry=$(trust_entry "$path" "$path")
      lists=$(lists_naming "$path")
      set_entry "${lists:-$FAPOLICYD/trust.d/belay-staged}" "$path" "$entry"
    done
  )
  load_trust
}

# Takes out the staged programs that are gone.
distrust_staged() {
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

# trust_installed FROM TO, before FROM takes the place of TO. It is in force after load_trust. Where the site lists TO,
# that entry is changed, since fapolicyd reads only the first for a path.
trust_installed() {
  has_trust_files && [ -f "$1" ] && [ -x "$1" ] && [ ! -L "$1" ] || return 0
  (
    lock_trust
    own=$FAPOLICYD/trust.d/belay-installed
    path=$(real_place "$2")
    entry=$(trust_entry "$1" "$path")
    lists=$(lists_naming "$path")
    if grep -qsxF "# was $entry" "$own"; then
      set_entry "$own" "$path" ''
    elif [ -n "$lists" ]; then
      set_entry "$lists" "$path" "$entry"
    elif [ ! -f "$2" ]; then
      set_entry "$own" "$path" "$entry"
    else
      # A program that was not listed is not listed after a rollback either.
      was=$(trust_entry "$2" "$path")
      [ "$was" = "$entry" ] || set_entry "$own" "$path" "$(printf '# was %s\n%s' "$was" "$entry")"
    fi
  )
}

# distrust_installed PATH, for a program that a rollback removes.
distrust_installed() {
  [ -f "$FAPOLICYD/trust.d/belay-installed" ] || return 0
  (
    lock_trust
    path=$(real_place "$1")
    set_entry "$FAPOLICYD/trust.d/belay-installed" "$path" ''
  )
}

# fapolicyd-cli only asks for a reload, which takes seconds. So this waits until the database has the new entries.
load_trust() {
  [ -f "$UNLOADED_TRUST" ] || return 0
  (
    lock_trust
    [ -f "$UNLOADED_TRUST" ] || exit 0
    if [ -p "$FAPOLICYD_PIPE" ]; then
      wanted=$(on_lists grep -hxFf "$UNLOADED_TRUST" | grep '^/' | sort -u)
      timeout 30 fapolicyd-cli --update >&2 || die 'error: fapolicyd takes no request to reload its trust database'
      [ -z "$wanted" ] || await_trust "$wanted"
    fi
    rm "$UNLOADED_TRUST"
  )
}

# A dump takes no lock, and can fail in the middle of a reload.
await_trust() {
  read_clock
  since=$CLOCK turns=0
  until [ "$(timeout 30 fapolicyd-cli --dump-db | cut -d ' ' -f 2- | grep -xF "$1" | sort -u)" = "$1" ]; do
    read_clock
    [ $((CLOCK - since)) -lt $((TRUST_SECONDS * 100)) ] ||
      die "error: fapolicyd has not loaded its trust files within $TRUST_SECONDS s; see journalctl -u fapolicyd"
    turns=$((turns + 1))
    [ $((turns % 10)) != 0 ] || echo 'waiting for fapolicyd to load its trust files' >&2
    sleep 1
  done
}

# Until the subshell ends. A plan may stage while a job installs.
lock_trust() {
  exec 5<"$FAPOLICYD"
  for _ in $(seq 30); do
    if timeout 10 flock 5; then return; fi
    # The worker takes a long silence for a lost call.
    echo "waiting for the lock on $FAPOLICYD" >&2
  done
  die "error: another program has locked $FAPOLICYD for 5 minutes"
}

# fapolicyd knows a file by its path with no link in it.
real_place() {
  place=$(readlink -m "${1%/*}/") && printf '%s\n' "${place%/}/${1##*/}"
}

# trust_entry FILE PATH
trust_entry() {
  size=$(stat -L -c %s "$1") && sum=$(sha256sum <"$1") && printf '%s\n' "$2 $size ${sum%% *}"
}

# on_lists COMMAND... gives the command every trust file.
on_lists() {
  find "$FAPOLICYD" -type f \( -path "$FAPOLICYD/fapolicyd.trust" -o -path "$FAPOLICYD/trust.d/*" \) -exec "$@" {} +
}

lists_naming() {
  # shellcheck disable=SC2016 # for awk
  on_lists env "NAMED=$1" awk '{ sub(/ [^ ]+ [^ ]+ *$/, "") } $0 == ENVIRON["NAMED"] && !seen[FILENAME]++ { print FILENAME }'
}

# set_entry LISTS PATH ENTRY, with a list on each line. An empty entry takes the path out, and the note of what it was.
set_entry() {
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
