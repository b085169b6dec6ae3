# shellcheck shell=dash
# The two CAs of a rotation. They lie beside the cluster's CA, in a folder that the controller manager has mounted.
# needs: host/certificates/issue.sh host/paths.sh host/preflight/conditions.sh host/shell/files.sh
# needs: host/shell/output.sh

# rotation_of CA
rotation_of() {
  echo "${1%/*}/belay-rotation"
}

# inspect_rotation CA
inspect_rotation() {
  local folder name
  folder=$(rotation_of "$1")
  for name in old new old.cross new.cross; do show_file pem "$folder/$name.crt" only_certificates; done
  yes_if isTrusted test -f "$folder/trusted"
}

# create_rotation CA ALGORITHM KEY_OPTION
create_rotation() {
  umask 077
  build_once "$(rotation_of "$1")" make_authorities "$@"
}

make_authorities() {
  openssl x509 -in "$2" -out "$1/old.crt"
  cp "${2%.crt}.key" "$1/old.key"
  cd "$1" || return
  printf '%s\n' '[req]' 'distinguished_name = names' 'x509_extensions = own' '[names]' '[own]' \
    'basicConstraints = critical, CA:TRUE' 'keyUsage = critical, digitalSignature, keyCertSign' 'subjectKeyIdentifier = hash' >config
  openssl genpkey -algorithm "$3" -pkeyopt "$4" -out new.key 2>/dev/null
  openssl req -new -x509 -sha256 -days 3650 -config config -key new.key -subj "/CN=kubernetes-$(date -u +%Y%m%dT%H%M%SZ)" -out new.crt
  cross_sign new old
  cross_sign old new
  rm config
}

# cross_sign SIDE SIGNER. It copies the key's id, since Go and OpenSSL may compute different ones.
cross_sign() {
  local id
  id=$(key_id_of "$1.crt")
  printf '%s\n' 'basicConstraints = critical, CA:TRUE' 'keyUsage = critical, digitalSignature, keyCertSign' \
    "subjectKeyIdentifier = ${id:-hash}" "$(authority_extension "$2.crt")" >extensions
  openssl x509 -in "$1.crt" -CA "$2.crt" -CAkey "$2.key" -set_serial "0x01$(openssl rand -hex 15)" -sha256 -days 3650 \
    -clrext -extfile extensions -out "$1.cross.crt"
  rm extensions
}

# invite_rotation UPGRADE
invite_rotation() {
  umask 077
  build_once "$RUN/jobs/$1/recipient" make_recipient
  encoded certificate <"$RUN/jobs/$1/recipient/certificate"
}

make_recipient() {
  printf '%s\n' '[req]' 'distinguished_name = names' '[names]' >"$1/config"
  openssl req -new -x509 -config "$1/config" -newkey rsa:3072 -nodes -subj /CN=belay -keyout "$1/key" -out "$1/certificate" 2>/dev/null
}

# seal_rotation CA, with the recipient's certificate in INPUT.
seal_rotation() (
  recipient=$(mktemp)
  trap 'rm -f "$recipient"' EXIT
  printf %s "$INPUT" >"$recipient"
  tar -C "$(rotation_of "$1")" -cf - . |
    openssl cms -encrypt -binary -aes256 -outform PEM -recip "$recipient" -keyopt rsa_padding_mode:oaep | encoded sealed
)

# open_rotation UPGRADE CA, with what seal_rotation has printed in INPUT.
open_rotation() {
  build_once "$(rotation_of "$2")" unseal "$RUN/jobs/$1/recipient"
}

unseal() {
  printf %s "$INPUT" | openssl cms -decrypt -binary -inform PEM -recip "$2/certificate" -inkey "$2/key" | tar -C "$1" -xf -
  if [ -z "$(key_beside "$1/old.crt")" ] || [ -z "$(key_beside "$1/new.crt")" ]; then die 'error: the CAs have arrived without their keys'; fi
}

# draft_signer UPGRADE NAME CA old|new alone|beside
draft_signer() {
  local draft own signer manifest
  umask 077
  draft=$(draft_of "$1" "$2") own=${3%.crt} signer=$(rotation_of "$3")/$4 manifest=$MANIFESTS/kube-controller-manager.yaml
  mkdir -p "$draft$own.key" "$draft$manifest"
  write_file "$draft$own.key/whole" <"$signer.key"
  [ "$5" = beside ] || signer=$own
  sed "s|\(--cluster-signing-cert-file=\)[^\"' ]*|\1$signer.crt|; s|\(--cluster-signing-key-file=\)[^\"' ]*|\1$signer.key|" "$manifest" >"$draft.manifest"
  write_file "$draft$manifest/whole" <"$draft.manifest"
}

# mark_trusted CA yes|no
mark_trusted() {
  if [ "$2" = yes ]; then write_file "$(rotation_of "$1")/trusted" </dev/null; else rm -f "$(rotation_of "$1")/trusted"; fi
}

find_kubeconfigs() {
  local file
  find /etc /root/.kube /home/*/.kube -xdev -path "$KUBERNETES/tmp" -prune -o -type f -size -500 \
    -exec grep -lE '(certificate-authority|client-certificate)-data:' {} + 2>/dev/null |
    while IFS= read -r file; do show_kubeconfig "$file"; done
}

remove_rotation() {
  rm -rf "$(rotation_of "$1")"
}
