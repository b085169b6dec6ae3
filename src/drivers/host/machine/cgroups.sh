# shellcheck shell=dash
# Chooses the cgroup version of the next boot, with grub-mkconfig or grubby. The node backup keeps what the way back needs.
# needs: host/backups/folders.sh host/shell/files.sh host/shell/look.sh host/shell/replace.sh

CMDLINE=/proc/cmdline
GRUB_DEFAULTS=/etc/default/grub
GRUB_CONFIG=/boot/grub/grub.cfg
# grub-mkconfig reads these files in order, and cloud images have some that override the main one.
GRUB_DROP_IN=grub.d/zz-belay-cgroup-v2.cfg
HIERARCHY=systemd.unified_cgroup_hierarchy
GRUB_LINE="GRUB_CMDLINE_LINUX=\"\$GRUB_CMDLINE_LINUX $HIERARCHY=1\" # belay migrate cgroup-v2"

inspect_cgroups() {
  yes_if hasCgroupV2 test -f /sys/fs/cgroup/cgroup.controllers
}

# Prints nothing for a kernel that came from the network or a hypervisor, or a grub.cfg that was written by hand.
# Only Debian's family, which has update-grub, has a grub-mkconfig that reads drop-ins.
boot_tool() {
  yes_or_no grep -q BOOT_IMAGE= $CMDLINE || return 0
  if have grubby; then
    echo grubby
  elif have update-grub && [ -w $GRUB_CONFIG ] && yes_or_no grep -q '^### BEGIN /etc/grub.d/' $GRUB_CONFIG; then
    echo grub-mkconfig
  fi
}

inspect_boot_loader() {
  local tool
  tool=$(boot_tool)
  [ -n "$tool" ] || return 0
  echo "tool=$tool"
  echo "running=$(or_unknown cat $CMDLINE)"
  if [ "$tool" = grubby ]; then echo "configured=$(grubby_arguments)"; else echo "configured=$(grub_arguments)"; fi
}

# The arguments that grub-mkconfig would write. Like that program, this runs the site's files as shell.
# shellcheck disable=SC2016 # for the inner shell
grub_arguments() {
  or_unknown sh -c 'for file; do [ ! -f "$file" ] || . "$file" >/dev/null; done; set -f; echo $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT' \
    sh $GRUB_DEFAULTS "$GRUB_DEFAULTS".d/*.cfg </dev/null
}

grubby_arguments() {
  or_unknown grubby --info=DEFAULT | sed -n 's/^args="\(.*\)"$/\1/p'
}

# Prints the argument that decides, which is the last, from the kernel's command line on standard input.
hierarchy_argument() {
  tr -s ' \t' '\n' | sed -n "/^$HIERARCHY\(=.*\)\{0,1\}$/p" | tail -n 1
}

# boot_cgroup_v2 UPGRADE grubby|grub-mkconfig
boot_cgroup_v2() {
  local kept
  kept=$(snapshot_of "$1")/boot
  build_once "$kept" keep_boot_settings "$2"
  if [ "$2" = grubby ]; then
    run_grubby "$kept" --args=$HIERARCHY=1 "$GRUB_LINE"
    require_cgroup_v2 "$(grubby_arguments)"
  else
    write_grub_drop_in
    generate_grub_config "$kept/generated"
    require_cgroup_v2 "$(sed -nE '/^[[:space:]]*linux(efi|16)?[[:space:]]/{p;q;}' "$kept/generated")"
    install_grub_config "$kept/generated"
  fi
  sync -f /boot/ /etc/
}

# run_grubby FOLDER FLAG [LINE]. grubby overwrites each line of GRUB_DEFAULTS that begins with GRUB_CMDLINE_LINUX, and
# so loses GRUB_CMDLINE_LINUX_DEFAULT. That file is put back, with this line in place of belay's earlier one.
run_grubby() {
  if [ -f $GRUB_DEFAULTS ] && [ ! -f "$1/defaults" ]; then
    cp -pL $GRUB_DEFAULTS "$1/draft"
    { yes_or_no grep -vxF "$GRUB_LINE" $GRUB_DEFAULTS || true; } >"$1/draft"
    flush "$1/draft"
    mv "$1/draft" "$1/defaults"
  fi
  logged grubby --update-kernel=ALL "$2"
  [ -f "$1/defaults" ] || return 0
  cp -p "$1/defaults" "$1/draft"
  [ -z "${3:-}" ] || echo "$3" >>"$1/draft"
  replace_file "$1/draft" "$(readlink -f $GRUB_DEFAULTS)"
  rm "$1/defaults"
}

require_cgroup_v2() {
  [ "$(echo "$1" | hierarchy_argument)" = $HIERARCHY=1 ] ||
    die "error: the boot entry would not ask for cgroup v2, as another setting overrides $HIERARCHY=1"
}

# Unlike update-grub, this does not write in place, where a power cut would leave a node that cannot boot.
generate_grub_config() {
  rm -f "$1"
  logged grub-mkconfig -o "$1" </dev/null
  chmod --reference $GRUB_CONFIG "$1"
}

install_grub_config() {
  replace_file "$1" "$(readlink -f $GRUB_CONFIG)"
}

# keep_boot_settings FOLDER grubby|grub-mkconfig
keep_boot_settings() {
  if [ "$2" = grubby ]; then hierarchy_argument <$CMDLINE >"$1/argument"; else cp -p $GRUB_CONFIG "$1/grub.cfg"; fi
}

write_grub_drop_in() {
  mkdir -p $GRUB_DEFAULTS.d
  printf '%s\n' '# Written by belay migrate cgroup-v2. To go back, delete this file, run update-grub and reboot.' \
    "GRUB_CMDLINE_LINUX=\"\$(printf %s \"\$GRUB_CMDLINE_LINUX\" | sed 's/ *${HIERARCHY}[^ ]*//g') $HIERARCHY=1\"" \
    "GRUB_CMDLINE_LINUX_DEFAULT=\"\$(printf %s \"\$GRUB_CMDLINE_LINUX_DEFAULT\" | sed 's/ *${HIERARCHY}[^ ]*//g')\"" |
    write_file "${GRUB_DEFAULTS%/*}/$GRUB_DROP_IN"
}

# restore_boot_settings UPGRADE
restore_boot_settings() {
  local kept
  kept=$(snapshot_of "$1")/boot
  if [ -s "$kept/argument" ]; then
    run_grubby "$kept" --args="$(cat "$kept/argument")"
  elif [ -f "$kept/argument" ]; then
    run_grubby "$kept" --remove-args=$HIERARCHY
  elif [ -f "$kept/grub.cfg" ]; then
    logged rm -f "${GRUB_DEFAULTS%/*}/$GRUB_DROP_IN"
    # If something else has rewritten grub.cfg, as a kernel's package does, the old one may name a kernel that is gone.
    if cmp -s "$kept/generated" $GRUB_CONFIG; then
      install_grub_config "$kept/grub.cfg"
    elif ! cmp -s "$kept/grub.cfg" $GRUB_CONFIG; then
      generate_grub_config "$kept/regenerated"
      install_grub_config "$kept/regenerated"
    fi
  fi
  sync -f /boot/ /etc/
}
