# shellcheck shell=dash
# Writes files so that they survive a crash or a power cut.

# flush PATH... writes these files, and the files in these folders, to disk. Without -d, the sync of uutils flushes
# every file system, and would hang on a stuck mount.
flush() {
  find "$@" -type f -exec sync -d {} +
}

# flush_name FILE flushes its folder. Otherwise a power cut could lose a rename, yet keep a later one on another disk.
flush_name() {
  sync -d "${1%/*}/"
}

# write_file FILE writes standard input. A crash leaves the old content or the new, never a part.
write_file() {
  cat >"$1.$$"
  flush "$1.$$"
  mv -f "$1.$$" "$1"
  flush_name "$1"
}

# write_input FILE LIKE writes INPUT. The file gets the owner and mode of LIKE, if that exists.
write_input() {
  [ ! -f "$2" ] || cp -p "$2" "$1.$$"
  printf %s "$INPUT" | write_file "$1"
}

# label_and_rename FROM TO LIKE. Under SELinux a file takes the label of the one that it replaces. A new file takes
# the label of LIKE, its predecessor at another path, since the policy may not know the new path. With neither, the
# policy decides.
label_and_rename() {
  if ! have selinuxenabled || ! selinuxenabled || [ -L "$1" ]; then
    logged mv -f "$1" "$2"
  elif [ -e "$2" ] || [ -e "$3" ]; then
    if [ -e "$2" ]; then chcon --reference "$2" "$1"; else chcon --reference "$3" "$1"; fi
    logged mv -f "$1" "$2"
  else
    logged mv -f "$1" "$2"
    restorecon -F "${2%/*}" "$2"
  fi
}

# keep_files FOLDER copies the files named on standard input to their own paths below the folder.
keep_files() {
  local file
  while IFS= read -r file; do
    [ -f "$file" ] || continue
    mkdir -p "$1${file%/*}"
    cp -pL "$file" "$1$file"
    flush "$1$file"
  done
}

# build_once FOLDER FUNCTION [ARGUMENT...] makes the folder unless it exists. The function fills a draft, which is its
# first argument, and the draft becomes the folder only if the function succeeds.
build_once() (
  built=$1 builder=$2
  shift 2
  [ ! -d "$built" ] || return 0
  rm -rf "$built.new"
  private_folder "$built.new"
  "$builder" "$built.new" "$@"
  flush "$built.new"
  mv "$built.new" "$built"
)
