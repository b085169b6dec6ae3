# shellcheck shell=dash
# Makes the kubelet start at the boot, after its runtime.
# needs: host/kubelet/boot.sh host/runtimes/runtime.sh host/shell/replace.sh host/supervisors/supervisor.sh
# needs: host/systemd/query.sh

order_services() {
  case $SUPERVISOR in
  systemd) systemd_order_services ;;
  container) systemctl is-enabled --quiet docker || logged systemctl enable docker ;;
  esac
}

# The drop-in's name sorts last, so that it overrides any drop-in that turns restarts off.
systemd_order_services() {
  systemctl is-enabled --quiet kubelet || logged systemctl enable kubelet
  if starts_after_runtime && systemctl is-enabled --quiet "$(cri_unit)" &&
    [ "$(unit_property kubelet Restart)" = always ]; then return; fi
  printf '%s\n' '# Written by belay: a kubelet that finds no runtime exits.' \
    '[Unit]' "Wants=$(cri_unit).service" "After=$(cri_unit).service" '[Service]' Restart=always >"$RUN/order"
  replace_file "$RUN/order" /etc/systemd/system/kubelet.service.d/zz-belay-runtime-first.conf
  logged systemctl daemon-reload
}
