# shellcheck shell=dash
# Makes and signs requests for certificates. A draft has a folder for each file that it changes, at that file's own path.
# needs: host/jobs/owner.sh host/shell/files.sh host/shell/output.sh

REQUESTS=$RUN/requests

# draft_of UPGRADE NAME
draft_of() {
  echo "$RUN/jobs/$1/certificates/$2"
}

# inspect_keys FILE... says which have a key for their certificate, and what each file really is.
inspect_keys() {
  local file
  read_owner
  echo "owner=$OWNER"
  for file in openssl curl; do have $file || echo "lacks=$file"; done
  for file; do
    echo "real=$(readlink -f "$file")"
    if holds_key "$file" || { have openssl && [ -n "$(key_beside "$file")" ]; }; then echo "keyed=$file"; fi
  done
}

tell_time() {
  echo "now=$(date +%s)"
}

holds_key() {
  [ "$(grep -Ec '^-----BEGIN .*PRIVATE KEY|^[ -]*client-key-data:' "$1")" = 1 ]
}

key_beside() {
  local public file
  public=$(openssl x509 -noout -pubkey -in "$1" 2>/dev/null) || return 0
  for file in "${1%.*}.key" "${1%.*}-key.pem" "${1%/*}"/*; do
    if [ -f "$file" ] && grep -q 'PRIVATE KEY' "$file" && [ "$(public_key_in "$file")" = "$public" ]; then
      echo "$file"
      return
    fi
  done
}

public_key_in() {
  openssl pkey -pubout -passin pass: -in "$1" 2>/dev/null
}

# request_certificate UPGRADE NAME FILE SUBJECT ALGORITHM KEY_OPTION, with the extensions in INPUT.
request_certificate() {
  local part key
  umask 077
  part=$(draft_of "$1" "$2")$3
  mkdir -p "$part"
  if holds_key "$3"; then
    key=$part/key
    if [ ! -f "$key" ]; then
      openssl genpkey -algorithm "$5" -pkeyopt "$6" -out "$key.$$" 2>/dev/null
      flush "$key.$$"
      mv "$key.$$" "$key"
    fi
  else
    key=$(key_beside "$3")
  fi
  printf '%s\n' '[req]' 'distinguished_name = names' 'req_extensions = extensions' '[names]' '[extensions]' "$INPUT" >"$part/config"
  openssl req -new -sha256 -utf8 -config "$part/config" -key "$key" -subj "$4" -out "$part/request"
  encoded request <"$part/request"
  public_key_in "$key" | encoded publicKey
}

# sign_request CA SUBJECT DAYS EXTENSIONS, with the request in INPUT. Like kubeadm, it allows for a clock that is behind.
sign_request() (
  key=$(key_beside "$1")
  [ -n "$key" ] || die "error: the key of $1 is gone"
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder" || exit
  : >index
  openssl rand -hex 15 | sed 's/^/01/' >serial
  printf '%s\n' "$INPUT" >request
  printf '%s\n' '[ca]' 'default_ca = own' '[own]' 'database = index' 'serial = serial' 'new_certs_dir = .' 'policy = any' \
    'x509_extensions = extensions' '[any]' 'commonName = optional' '[extensions]' "$(authority_extension "$1")" "$4" >config
  openssl ca -batch -notext -preserveDN -utf8 -md sha256 -config config -cert "$1" -keyfile "$key" -subj "$2" -days "$3" \
    -startdate "$(date -u -d "@$(($(date +%s) - 300))" +%y%m%d%H%M%SZ)" -in request -out signed
  encoded certificate <signed
)

key_id_of() {
  openssl x509 -noout -text -in "$1" | sed -n '/Subject Key Identifier/{n; s/ //g; p;}'
}

# authority_extension CA. An old CA has no id to name. OpenSSL 3 would name its serial, which cross-signing changes.
authority_extension() {
  if [ -n "$(key_id_of "$1")" ]; then
    echo 'authorityKeyIdentifier = keyid'
  elif openssl version | grep -q '^OpenSSL [3-9]'; then
    echo 'authorityKeyIdentifier = none'
  fi
}

# ask_externally NAME, with the request in INPUT.
ask_externally() {
  private_folder "$REQUESTS/${1%/*}"
  printf %s "$INPUT" | write_file "$REQUESTS/$1.csr"
  echo "path=$REQUESTS/$1.csr"
  show_file answer "$REQUESTS/$1.crt" only_certificates
}

# draft_part UPGRADE NAME FILE certificate|authorities, with the content in INPUT.
draft_part() {
  local part
  part=$(draft_of "$1" "$2")$3
  if [ "$(grep -c certificate-authority-data: "$3")" -gt 1 ]; then die "error: $3 has several clusters"; fi
  private_folder "$part"
  printf %s "$INPUT" | write_file "$part/$4"
}
