# shellcheck shell=sh
# A canary has no tools, so the node's own run in its network namespace.

# probe_network PID TARGET..., where a target is `dns`, `pod=URL` or `service=URL`.
probe_network() {
  canary=/proc/$1
  shift
  for target; do
    if "reaches_${target%%=*}" "${target#*=}" >/dev/null 2>&1; then echo "reached=$target"; fi &
  done
  wait
}

knock() {
  nsenter "--net=$canary/ns/net" curl -q --silent --verbose --insecure --noproxy '*' --max-time 3 \
    --output /dev/null --write-out 'connections=%{num_connects}' "$1" 2>&1 || true
}

# A refusal has come all the way from the pod, so no port of it need be open.
reaches_pod() {
  knock "$1" | grep -q -e connections=1 -e 'Connection refused'
}

reaches_service() {
  knock "$1" | grep -q connections=1
}

reaches_dns() {
  RES_OPTIONS='timeout:2 attempts:1' timeout 5 nsenter "--net=$canary/ns/net" unshare --mount sh -ec '
    mount -t tmpfs tmpfs /tmp
    cat >/tmp/resolv.conf
    mount --bind /tmp/resolv.conf /etc/resolv.conf
    getent -s dns ahosts kubernetes.default' <"$canary/root/etc/resolv.conf"
}
