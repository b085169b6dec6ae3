# shellcheck shell=dash
# The state of an etcd that is a unit of systemd or a container of Docker's.
# needs: host/etcd/etcd.sh host/etcd/host-service.sh host/runtimes/docker-client.sh host/supervisors/container.sh
# needs: host/systemd/query.sh

inspect_etcd_unit() {
  if has_etcd_container; then inspect_etcd_container && return; fi
  [ -z "$(unit_pid etcd)" ] || echo "instance=$(unit_property etcd InvocationID)"
  yes_if isPlainBinary etcd_is_plain
  yes_if servesV2 test "$(etcd_unit_setting enable-v2)" = true
  { unit_property etcd ExecStart | tr ' ' '\n' && etcd_variables; } |
    sed -n 's/^-\{1,2\}\(experimental-[a-z0-9-]*\).*/experimental=--\1/p; s/^ *\(ETCD_EXPERIMENTAL_[A-Z0-9_]*\)=.*/experimental=\1/p'
  yes_if hasEventsMember unit_is_active etcd-events
}

inspect_etcd_container() {
  [ "$(container_field etcd .State.Pid)" = 0 ] || echo "instance=$(container_field etcd .State.StartedAt)"
  printf '%s\n' isPlainBinary=no servesV2=no hasEventsMember=no
}

etcd_log() {
  if has_etcd_container; then container_log etcd; else unit_log etcd; fi
}
