# shellcheck shell=sh
# A canary has no tools, so the node's own run in its network namespace. A node that lacks them reaches nothing before
# or after, which is reported as untested.

# probe_network PID TARGET..., where a target is `dns`, `pod=URL` or `service=URL`.
probe_network() {
  canary_pid=$1
  shift
  if have curl; then form=reaches; else form=busybox_reaches; fi
  slow=$(slowness)
  patience=$((FIRST_WAIT * slow))
  for target; do
    if "${form}_${target%%=*}" "${target#*=}" >/dev/null 2>&1; then echo "reached=$target"; fi &
  done
  wait
  [ -e "/proc/$canary_pid/ns/net" ] || unknown 'the canary has ended'
}

# Each program gives up by itself, long before `bounded` does.
beside_canary() {
  bounded nsenter -t "$canary_pid" -n -- "$@"
}

# knock URL sets `said`.
knock() {
  said=$(beside_canary curl -q --silent --verbose --insecure --noproxy '*' --max-time "$patience" \
    --output /dev/null --write-out 'connections=%{num_connects}' "$1" 2>&1) || true
}

has_said() {
  case $said in *"$1"*) ;; *) return 1 ;; esac
}

# A refusal has come all the way from the pod, so no port of it need be open.
reaches_pod() {
  reaches_service "$1" || has_said 'Connection refused'
}

reaches_service() {
  knock "$1"
  has_said connections=1
}

reaches_dns() {
  export RES_OPTIONS="timeout:$patience attempts:1"
  beside_canary unshare --mount sh -ec '
    mount -t tmpfs tmpfs /tmp
    cat >/tmp/resolv.conf
    mount --bind /tmp/resolv.conf /etc/resolv.conf
    exec getent -s dns ahosts kubernetes.default' <"/proc/$canary_pid/root/etc/resolv.conf"
}

busybox_reaches_pod() {
  busybox_reaches_service "$1" || has_said 'Connection refused'
}

# It may have no TLS, but the refusal of plain HTTP is an answer too.
busybox_reaches_service() {
  # The -T of some builds of BusyBox crashes.
  said=$(WAIT=$((2 * patience)) within_wait nsenter -t "$canary_pid" -n -- wget -Y off -O /dev/null "http:${1#*:}" 2>&1) || true
  has_said 'server returned error' || has_said 'saving to'
}

busybox_reaches_dns() {
  server='' domain=''
  while read -r key values; do
    for value in $values; do
      case "$key $value" in
      'nameserver '*) server=${server:-$value} ;;
      'search svc.'*) domain=${domain:-$value} ;;
      esac
    done
  done <"/proc/$canary_pid/root/etc/resolv.conf"
  said=$(beside_canary nslookup "kubernetes.default.$domain." "$server") || true
  has_said 'Name:'
}
