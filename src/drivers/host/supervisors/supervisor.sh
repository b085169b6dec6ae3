# shellcheck shell=dash disable=SC2034
# SUPERVISOR says what runs the kubelet: systemd, Docker as a container, or the system's containerd as a task.
# needs: host/systemd/query.sh

# It is set from what is installed, since the runtime may be down. supervisor_kind checks that a kubelet exists.
SUPERVISOR=systemd
if ! has_systemd; then
  SUPERVISOR=task
elif have docker; then
  case $(unit_property kubelet LoadState) in not-found | masked) SUPERVISOR=container ;; esac
fi
