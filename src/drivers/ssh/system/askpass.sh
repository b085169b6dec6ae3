#!/bin/sh
# ssh runs this in place of each prompt. Only a key's passphrase is ever answered.

if [ "${SSH_ASKPASS_PROMPT-}" = none ]; then
  printf 'ssh waits: %s\n' "$1" >&2
  exit 0
fi

case $1 in
  'Enter passphrase for '*)
    # With no passphrase, ssh goes on to its next key.
    [ -n "${BELAY_SSH_PASSPHRASE-}" ] || exit 1
    printf '%s\n' "$BELAY_SSH_PASSPHRASE"
    ;;
  *)
    # ssh would send an empty answer, and wrong PINs and passwords lock tokens and accounts.
    printf 'ssh asks: %s\n' "$1" >&2
    kill -s KILL "$PPID"
    exit 1
    ;;
esac
