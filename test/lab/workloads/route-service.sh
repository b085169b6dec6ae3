#!/usr/bin/env bash
# Does kube-proxy's job for one Service: keeps DNAT rules from its address to its ready endpoints.
# route-service.sh CHAIN NAMESPACE NAME CLUSTER_IP POD_SUBNET PROTOCOL:PORT:TARGET_PORT...
set -euo pipefail
chain=$1 namespace=$2 name=$3 cluster_ip=$4 pod_subnet=$5
ports=("${@:6}")

nat() { iptables --wait --table nat "$@"; }
ensure() { nat --check "$@" 2>/dev/null || nat --append "$@"; }

rules_for() {
  local entry protocol port target left endpoint
  printf '*nat\n:%s -\n' "$chain"
  for entry in "${ports[@]}"; do
    IFS=: read -r protocol port target <<<"$entry"
    left=$#
    for endpoint; do
      echo "-A $chain -p $protocol --dport $port -m statistic --mode nth --every $((left--)) --packet 0" \
        "-j DNAT --to-destination $endpoint:$target"
    done
  done
  echo COMMIT
}

# A node has no default route, and its own connections need some route before they reach the rules.
ip route replace "$cluster_ip" dev eth0
nat --new-chain "$chain" 2>/dev/null || true
ensure PREROUTING --destination "$cluster_ip" --jump "$chain"
ensure OUTPUT --destination "$cluster_ip" --jump "$chain"
# Otherwise an endpoint on the client's own bridge would answer it directly, from the wrong address.
ensure POSTROUTING --source "$pod_subnet" --destination "$pod_subnet" \
  --match conntrack --ctorigdst "$cluster_ip" --jump MASQUERADE

kubectl --kubeconfig /etc/kubernetes/kubelet.conf --namespace "$namespace" get endpoints "$name" --watch \
  --output 'go-template={{range .subsets}}{{range .addresses}}{{.ip}} {{end}}{{end}}{{"\n"}}' |
  while read -ra endpoints; do
    rules_for "${endpoints[@]}" | iptables-restore --wait --noflush
    conntrack --delete --proto udp --orig-dst "$cluster_ip" &>/dev/null || true
  done
