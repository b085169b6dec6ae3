# shellcheck shell=dash
# Tests a pod's network. The probe pod has no tools, so belay runs the node's tools in the pod's network namespace. A
# node without those tools reaches nothing before or after the change, and its network is reported as untested.
# needs: host/shell/look.sh

unset PROBE_PID PROBE_SECONDS PROBE_OUTPUT

# probe_network PID TARGET..., where a target is `dns`, `pod=URL` or `service=URL`.
probe_network() {
  local slow target
  PROBE_PID=$1
  shift
  slow=$(slowness)
  PROBE_SECONDS=$((FIRST_WAIT * slow))
  for target; do
    if reaches "${target%%=*}" "${target#*=}" >/dev/null 2>&1; then echo "reached=$target"; fi &
  done
  wait
  [ -e "/proc/$PROBE_PID/ns/net" ] || unknown 'the probe pod has ended'
}

# reaches dns|pod|service URL
reaches() {
  if have curl; then
    case $1 in dns) reaches_dns ;; pod) reaches_pod "$2" ;; service) reaches_service "$2" ;; *) return 1 ;; esac
  else
    case $1 in dns) busybox_reaches_dns ;; pod) busybox_reaches_pod "$2" ;; service) busybox_reaches_service "$2" ;; *) return 1 ;; esac
  fi
}

# Each command has a timeout of its own, which is much shorter than that of `bounded`.
in_probe_network() {
  bounded nsenter -t "$PROBE_PID" -n -- "$@"
}

# try_url URL sets PROBE_OUTPUT.
try_url() {
  PROBE_OUTPUT=$(in_probe_network curl -q --silent --verbose --insecure --noproxy '*' --max-time "$PROBE_SECONDS" \
    --output /dev/null --write-out 'connections=%{num_connects}' "$1" 2>&1) || true
}

probe_printed() {
  case $PROBE_OUTPUT in *"$1"*) ;; *) return 1 ;; esac
}

# A refused connection also shows that the pod is reachable, so the pod needs no open port.
reaches_pod() {
  reaches_service "$1" || probe_printed 'Connection refused'
}

reaches_service() {
  try_url "$1"
  probe_printed connections=1
}

reaches_dns() {
  export RES_OPTIONS="timeout:$PROBE_SECONDS attempts:1"
  in_probe_network unshare --mount sh -ec '
    mount -t tmpfs tmpfs /tmp
    cat >/tmp/resolv.conf
    mount --bind /tmp/resolv.conf /etc/resolv.conf
    exec getent -s dns ahosts kubernetes.default' <"/proc/$PROBE_PID/root/etc/resolv.conf"
}

busybox_reaches_pod() {
  busybox_reaches_service "$1" || probe_printed 'Connection refused'
}

# wget may have no TLS, but a server's refusal of plain HTTP is an answer too.
busybox_reaches_service() {
  # wget's -T option crashes in some builds of BusyBox, so within_wait sets the timeout.
  PROBE_OUTPUT=$(WAIT=$((2 * PROBE_SECONDS)) within_wait nsenter -t "$PROBE_PID" -n -- wget -Y off -O /dev/null "http:${1#*:}" 2>&1) || true
  probe_printed 'server returned error' || probe_printed 'saving to'
}

busybox_reaches_dns() {
  local server domain key values value
  server='' domain=''
  while read -r key values; do
    for value in $values; do
      case "$key $value" in
      'nameserver '*) server=${server:-$value} ;;
      'search svc.'*) domain=${domain:-$value} ;;
      esac
    done
  done <"/proc/$PROBE_PID/root/etc/resolv.conf"
  PROBE_OUTPUT=$(in_probe_network nslookup "kubernetes.default.$domain." "$server") || true
  probe_printed 'Name:'
}
