// What a kubelet that runs cannot do.
import type { Rule } from '../rule.ts';

// A blocker in a kubelet's log is taken for the reason why that kubelet is down, and then no restart is tried.
// So a failure that leaves the node Ready is a warning.
export const RUNNING_KUBELET_RULES = [
  {
    id: 'kubelet-ahead-of-apiserver',
    severity: 'blocker',
    message: 'the kubelet is newer than the API server that it calls',
    explain: () => ({
      cause:
        'The kubelet asks for Services by a field that this API server does not know. Until it has read them, it starts no container but those of static pods.',
      remedy:
        'Upgrade every API server first, including all behind the load balancer, or put the older kubelet back until then.',
    }),
    signs: [
      { keyword: 'known field selector', pattern: /"spec\.clusterIP" is not a known field selector/ },
      { keyword: 'field label not', pattern: /field label not supported: spec\.clusterIP/ },
    ],
    endedBy: [
      {
        keyword: 'pod startup duration',
        pattern: /Observed pod startup duration(?!.{0,40}(?:kube-(?:api|contr|sched)|etcd))/,
      },
    ],
  },
  {
    id: 'static-pod-refused',
    severity: 'warning',
    message: 'the kubelet refuses a static pod',
    explain: () => ({
      cause:
        'Its manifest refers to an object of the API, such as a Secret, a ConfigMap or a ServiceAccount. From 1.34 the kubelet does not run such a pod.',
      remedy:
        'Give the pod those files through a hostPath volume and remove the reference, or run it as a DaemonSet.',
    }),
    signs: [{ keyword: 'static pods may not', pattern: /static pods may not (?:reference|use)/ }],
  },
  {
    id: 'kubelet-serving-csr-pending',
    severity: 'warning',
    message: 'the kubelet has no serving certificate',
    explain: () => ({
      cause:
        'With serverTLSBootstrap, the kubelet asks for its certificate, and Kubernetes approves no such request by itself. Until then kubectl logs, exec and top fail for this node.',
      remedy:
        "Find the node's pending request with kubectl get csr, check its names, and run kubectl certificate approve on it.",
    }),
    signs: [
      // A kubelet says this a few times while its request is being approved.
      {
        keyword: 'no serving certificate',
        pattern: /no serving certificate available for the kubelet/,
        times: 10,
      },
      { keyword: 'tls: internal error', pattern: /:10250\/.{0,400}?remote error: tls: internal error/ },
      { keyword: 'tls: internal error', pattern: /error dialing backend: remote error: tls: internal error/ },
    ],
    endedBy: [{ keyword: 'is issued', pattern: /[Cc]ertificate signing request.{0,40}? is issued/ }],
  },
] as const satisfies Rule[];
