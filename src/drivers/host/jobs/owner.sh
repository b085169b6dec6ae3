# shellcheck shell=dash disable=SC2034
# One upgrade at a time owns a node.
# needs: host/jobs/launcher.sh host/shell/look.sh

unset OWNER

lock_ownership() {
  take_lock 7 ownership 30 || unknown 'another call is still claiming or releasing the node'
}

# Sets OWNER to the upgrade that has claimed the node, or to nothing.
read_owner() {
  OWNER=
  [ ! -s "$RUN/owner" ] || read -r OWNER <"$RUN/owner"
}
