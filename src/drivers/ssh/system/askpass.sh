#!/bin/sh
# ssh runs this in place of each prompt. Only a key's passphrase is ever answered.

if [ "${SSH_ASKPASS_PROMPT-}" = none ]; then
  printf 'ssh waits: %s\n' "$1" >&2
  exit 0
fi

# Before OpenSSH 8.5, a server's prompts look like ssh's own, so a server could ask for the key's passphrase.
is_sshs_own() {
  [ -n "${BELAY_SSH_SECOND_STEP-}" ] && [ -n "${BELAY_SSH_PASSPHRASE-}" ] || return 0
  case $(ssh -V 2>&1) in
    OpenSSH_8.[5-9]* | OpenSSH_9.* | OpenSSH_[1-9][0-9].*) return 0 ;;
    *) return 1 ;;
  esac
}

prompt=$1
is_sshs_own || prompt=

case $prompt in
  'Enter passphrase for '*)
    # With no passphrase, ssh goes on to its next key.
    [ -n "${BELAY_SSH_PASSPHRASE-}" ] || exit 1
    printf '%s\n' "$BELAY_SSH_PASSPHRASE"
    ;;
  *)
    # Kill ssh, or it would send an empty answer. Wrong PINs and passwords lock tokens and accounts.
    printf 'ssh asks: %s\n' "$1" >&2
    kill -s KILL "$PPID"
    exit 1
    ;;
esac
