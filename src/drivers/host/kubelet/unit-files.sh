# shellcheck shell=dash
# The files that decide the command line of the kubelet's next start.
# needs: host/shell/look.sh host/shell/output.sh host/systemd/query.sh

UNIT_FOLDERS='/etc/systemd/system /run/systemd/system /usr/local/lib/systemd/system /usr/lib/systemd/system /lib/systemd/system'

# It lists the drop-ins on disk: systemd may not have read them yet, and will before the next start.
kubelet_unit_files() {
  local folder
  unit_property kubelet FragmentPath
  for folder in $UNIT_FOLDERS; do printf '%s\n' "$folder"/kubelet.service.d/*.conf; done
}

describe_kubelet_unit() {
  local file pattern variables
  kubelet_unit_files | while IFS= read -r file; do
    show_file unit "$file"
    [ -f "$file" ] || continue
    or_unknown sed -n 's/^[[:space:]]*EnvironmentFile[[:space:]]*=[[:space:]]*-\{0,1\}//p' "$file" | tr -d '\r' |
      while read -r pattern; do (IFS=$NL && for variables in $pattern; do show_file variables "$variables"; done); done
  done
}
