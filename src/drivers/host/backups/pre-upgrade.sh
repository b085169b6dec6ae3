# shellcheck shell=dash
# Takes and lists pre-upgrade backups: what a host had before an upgrade's first change to it.
# needs: distributions/files.sh host/backups/folders.sh host/etcd/etcd.sh host/etcd/programs.sh host/paths.sh
# needs: host/shell/files.sh
# needs: host/shell/output.sh

# keep_origin UPGRADE NAME
keep_origin() {
  local origin
  begin_origin "$1"
  origin=$(origin_of "$1")
  printf '%s\n' "$2" | write_file "$origin/name"
  [ ! -f "$MANIFESTS/kube-apiserver.yaml" ] || build_once "$origin/control-plane" keep_control_plane
  case $(etcd_kind) in static-pod | host-service) build_once "$origin/etcd" keep_etcd_programs ;; esac
}

keep_control_plane() {
  local authority component name
  authority=$(manifest_flag kube-apiserver client-ca-file)
  {
    for component in $COMPONENTS; do echo "$MANIFESTS/$component.yaml"; done
    for name in admin super-admin controller-manager scheduler; do echo "/etc/kubernetes/$name.conf"; done
    echo "$OWN_CONTROL_PLANE_FILES"
    manifest_flag kube-apiserver encryption-provider-config
    if cmp -s "$ADMIN_CONF" "$ROOT_KUBECONFIG"; then echo "$ROOT_KUBECONFIG"; fi
    [ -z "$authority" ] || find -H "${authority%/*}" -type f
  } | keep_files "$1"
}

# Prints a line per backup: the upgrade, the format, and in base64 the name, point, baseline, images and certificate.
list_origins() {
  local origin upgrade kept file certificate
  for origin in "$SNAPSHOTS"/*/origin; do
    [ -f "$origin/format" ] || continue
    upgrade=${origin%/*} kept=$origin/control-plane
    printf 'origin=%s %s' "${upgrade##*/}" "$(cat "$origin/format")"
    for file in name point.json node/baseline.json; do printf ' %s' "$(base64 "$origin/$file" 2>/dev/null | tr -d '\n')"; done
    printf ' %s' "$(cat "$kept$MANIFESTS"/*.yaml 2>/dev/null | sed -n 's/^[ -]*image: *//p' | base64 | tr -d '\n')"
    certificate=$(MANIFESTS=$kept$MANIFESTS && manifest_flag kube-apiserver tls-cert-file)
    printf ' %s\n' "$(only_certificates 2>/dev/null <"$kept$certificate" | base64 | tr -d '\n')"
  done
}
