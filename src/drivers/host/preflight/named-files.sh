# shellcheck shell=dash
# The files that the settings of the kubelet and the control plane name.
# needs: host/shell/output.sh

# inspect_files PATH... says which are missing, and prints the certificates in the others.
inspect_files() {
  local file
  for file; do
    [ -e "$file" ] || echo "missing=$file"
    show_file pem "$file" only_certificates
  done
}

missing_files() {
  local file
  for file; do [ -e "$file" ] || echo "missing=$file"; done
}
