#!/bin/sh
# Creates the namespace and belay's search attributes on the service at TEMPORAL_ADDRESS. Safe to repeat.
set -eu

export TEMPORAL_NAMESPACE="${TEMPORAL_NAMESPACE:-default}"

# The server opens its port before it can answer, and learns of a new namespace some seconds after making it.
patiently() {
  for _ in $(seq 30); do
    if "$@"; then return 0; fi
    sleep 2
  done
  return 1
}

ensure_namespace() {
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 ||
    temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 90d
}

patiently ensure_namespace
for name in BelayCluster BelayUpgrade BelayNode BelayState; do
  patiently temporal operator search-attribute create --name "$name" --type Keyword
done
