// Logs written for these tests. Only the programs' own error strings are taken from real ones.

export const ID = 'c41d9e07'.repeat(8);
export const CRUN_KILL = `Killing container ${ID} failed: \`/usr/libexec/crio/crun --root /run/crun --systemd-cgroup kill ${ID} KILL\` failed: error opening file \`/run/crun/${ID}/status\`: No such file or directory`;
export const NO_SOCKET =
  'failed to run Kubelet: validate service connection: validate CRI v1 runtime API for endpoint "unix:///run/k/cri.sock": rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial unix /run/k/cri.sock: connect: no such file or directory"';
export const OLD_FLAG = 'failed to parse kubelet flag: unknown flag: --cni-cache-dir';
export const REFUSAL = `error when evicting pods/"ledger-0" -n "bank" (will retry after 5s): Cannot evict pod as it would violate the pod's disruption budget.`;

export type Failure = [id: string, subject: string | undefined, message: string, times?: number];

// prettier-ignore
export const FAILURES: Failure[] = [
  ['oci-runtime-switched', '/run/crun', CRUN_KILL],
  ['oci-runtime-switched', '/run/runc', `Killing container ${ID} failed: \`/usr/bin/runc --root /run/runc --systemd-cgroup kill ${ID} KILL\` failed: container does not exist`],
  ['oci-runtime-switched', '/run/crun', `no state: error opening file \`/run/crun/${ID}/status\`: No such file or directory`, 3],
  ['containerd-drop-in-newer', '4', 'containerd: drop-in config version 4 higher than root config version 2'],
  ['short-name-ambiguous', 'library/app:2.1', 'Failed to inspect image "": rpc error: code = Unknown desc = short name mode is enforcing, but image name library/app:2.1 returns ambiguous list'],
  ['oci-runtime-missing', '/usr/bin/runc', 'failed to stop container: fork/exec /usr/bin/runc: no such file or directory: unknown'],
  ['oci-runtime-missing', '/opt/oci/boxer', 'failed to kill: unknown error after kill: fork/exec /opt/oci/boxer: no such file or directory'],
  ['oci-runtime-missing', 'crun', 'failed to create shim task: exec: "crun": executable file not found in $PATH: unknown'],
  ['oci-runtime-missing', '/opt/crun', `invalid runtime_path for runtime 'crun': "stat /opt/crun: no such file or directory"`],
  ['kubepods-slice-missing', 'kubepods-besteffort.slice', 'unable to start unit: Unit kubepods-besteffort.slice not found.'],
  ['kubepods-slice-missing', 'kubepods.slice', 'Failed to start ContainerManager: Unit kubepods.slice not found.'],
  ['kubepods-slice-missing', 'kubepods-burstable.slice', 'unable to start unit: Unit kubepods-burstable.slice is masked.'],
  ['kubepods-slice-missing', 'kubepods-burstable-pod7e_11.slice', 'Unit kubepods-burstable-pod7e_11.slice not found.', 3],
  ['kubelet-before-runtime', '/run/k/cri.sock', NO_SOCKET],
  ['kubelet-before-runtime', undefined, 'error: failed to run Kubelet: failed to create kubelet: rpc error: code = Unavailable desc = grpc: the connection is unavailable'],
  ['kubelet-before-runtime', undefined, 'Get runtime version failed: rpc error: code = Unavailable'],
  ['kubelet-before-runtime', '/run/docker.sock', 'failed to run Kubelet: failed to get docker version: Cannot connect to the Docker daemon at unix:///run/docker.sock. Is the docker daemon running?'],
  ['flag-removed', '--cni-cache-dir', OLD_FLAG],
  ['flag-removed', '--insecure-port', 'Error: unknown flag: --insecure-port'],
  ['feature-gate-removed', 'CSIMigration', 'failed to set feature gates: unrecognized feature gate: CSIMigration'],
  ['kubelet-checkpoint-rejected', 'dra_manager_state', 'failed to get checkpoint dra_manager_state: checkpoint is corrupted'],
  ['kubelet-checkpoint-rejected', 'cpu_manager_state', 'could not restore state from checkpoint: checkpoint is corrupted, please drain this node and delete the CPU manager checkpoint file "/var/lib/kubelet/cpu_manager_state"'],
  ['kubelet-certificate-expired', undefined, 'part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired'],
  ['containers-restarted', undefined, 'Container ledger definition changed, will be restarted', 5],
  ['cgroup-v1-refused', undefined, 'kubelet is configured to not run on a host using cgroup v1'],
  ['cgroup-driver-mismatch', 'systemd', 'misconfiguration: kubelet cgroup driver: "systemd" is different from docker cgroup driver: "cgroupfs"'],
  ['containerd-config-rejected', 'mirrors', 'failed to load plugin: `mirrors` cannot be set when `config_path` is provided'],
  ['containerd-config-rejected', 'cri', 'containerd: invalid disabled plugin URI "cri" expect io.containerd.x.vx'],
  ['containerd-shim-mismatch', undefined, 'failed to create task: unsupported shim version (3): not implemented'],
  ['containerd-shim-mismatch', 'containerd-shim', 'exec: "containerd-shim": executable file not found in $PATH'],
  ['containerd-shim-mismatch', '/bin/containerd-shim-runc-v2', 'fork/exec /bin/containerd-shim-runc-v2: no such file or directory'],
  ['cri-api-unsupported', 'runtime.v1.RuntimeService', 'failed to run Kubelet: validate service connection: rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService'],
  ['docker-api-too-old', '1.41', 'client version 1.41 is too old. Minimum supported API version is 1.44'],
  ['docker-version-unsupported', '27.1.2', 'Unsupported Docker version found [27.1.2] on host [192.0.2.4]'],
  ['glibc-too-old', 'GLIBC_2.32', "containerd: /lib/libc.so.6: version `GLIBC_2.32' not found (required by containerd)"],
  ['read-only-destination', '/usr/libexec/crio', "[Errno 30] Read-only file system: b'/usr/libexec/crio'"],
  ['sudo-needs-terminal', undefined, 'sudo: sorry, you must have a tty to run sudo'],
  ['sudo-needs-terminal', undefined, 'sudo: a terminal is required to read the password'],
  ['ssh-connection-lost', undefined, 'running the task: ssh: new session: EOF'],
  ['package-held', undefined, 'E: Held packages were changed and -y was used without --allow-change-held-packages.'],
  ['package-manager-locked', '/var/lib/dpkg/lock-frontend', 'E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 77'],
  ['repository-key-expired', '0123456789ABCDEF', 'The following signatures were invalid: EXPKEYSIG 0123456789ABCDEF packager'],
  ['repository-key-expired', '3F20920A5D9021213A5D1F2CB377C42605A75F30', 'Sub-process /usr/bin/sqv returned an error code (1), error message is: Signing key on 3F20920A5D9021213A5D1F2CB377C42605A75F30 is bad:            The primary key is not live   because: Expired on 2024-12-31T00:00:00Z'],
  ['repository-signature-outdated', undefined, 'Error: Policy rejected packet type  Caused by:     Signature Packet v3 is not considered secure since 2026-02-01T00:00:00Z'],
  ['repository-gone', 'https://apt.example', "E: The repository 'https://apt.example stable Release' does not have a Release file."],
  ['etcd-membership-stale', undefined, 'membership: too many learner member in cluster'],
  ['etcd-not-restarted', '3.4.27', 'the local etcd version 3.4.27 is not up-to-date'],
  ['rke-state-missing', undefined, '[etcd] Failed to bring up Etcd Plane: Etcd Cluster is not healthy'],
  ['certificate-refused', undefined, 'rejected connection from a peer: remote error: tls: bad certificate', 3],
  ['etcd-quorum-lost', undefined, 'watch ended: 429 storage is (re)initializing', 20],
  ['etcd-swap-starves-kubelet', undefined, 'unmounted volumes=[etcd-certs etcd-data], unattached volumes=[]: context deadline exceeded'],
  ['static-pod-unchanged', 'etcd', 'static Pod hash for component etcd on Node w7 did not change after 5m0s'],
  ['kubeadm-disk-full', undefined, '[upgrade/etcd] Failed to upgrade etcd: write /etc/kubernetes/tmp/kubeadm-backup-etcd/db: no space left on device'],
  ['kubeadm-etcd-upgrade-failed', undefined, "[upgrade/etcd] Failed to upgrade etcd: couldn't upgrade control plane"],
  ['kubeadm-health-check-stuck', undefined, '[ERROR CreateJob]: Job "upgrade-health-check-q2" in the namespace "kube-system" did not complete in 15s'],
  ['coredns-migration-failed', 'v1.9.3-ours', "FATAL post-upgrade error: start version 'v1.9.3-ours' not supported"],
  ['kubeadm-post-upgrade-failed', undefined, '[upgrade/postupgrade] FATAL post-upgrade error: unable to update the proxy'],
  ['kubeadm-config-version-stale', 'v1.31.2', '[upgrade/config] FATAL: this version of kubeadm only supports deploying clusters with the control plane version >= 1.32.0. Current version: v1.31.2'],
  ['kubeadm-version-refused', undefined, 'Specified version to upgrade to "v1.35.1" is too high; kubeadm can upgrade only 1 minor version at a time'],
  ['kubeadm-version-refused', undefined, 'There are kubelets in this cluster that are too old that have these versions [v1.29.4]'],
  ['kubeadm-config-api-removed', 'kubeadm.k8s.io/v1beta2', 'your configuration file uses an old API spec: "kubeadm.k8s.io/v1beta2" (kind: "ClusterConfiguration")'],
  ['kernel-too-old', '4.18.0-372.el8', '[ERROR SystemVerification]: kernel release 4.18.0-372.el8 is unsupported.'],
  ['swap-on', undefined, 'failed to run Kubelet: running with swap on is not supported, please disable swap'],
  ['kernel-defaults-refused', 'kernel/panic', 'invalid kernel flag: kernel/panic, expected value: 10, actual value: 0'],
  ['feature-gate-locked', 'SidecarContainers', 'cannot set feature gate SidecarContainers to false, feature is locked to true'],
  ['kubelet-label-refused', undefined, "failed to validate kubelet flags: unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [node-role.kubernetes.io/bank]"],
  ['kubelet-config-broken', undefined, 'failed to load kubelet config file, path: /etc/k.yaml, error: failed to decode: yaml: line 9: did not find expected key'],
  ['kubelet-ahead-of-apiserver', undefined, 'failed to list *v1.Service: "spec.clusterIP" is not a known field selector: only "metadata.name", "metadata.namespace"'],
  ['static-pod-refused', undefined, 'Could not process manifest file: static pods may not reference configmaps'],
  ['kubelet-serving-csr-pending', undefined, 'Get "https://192.0.2.7:10250/containerLogs/bank/ledger-0/app": remote error: tls: internal error'],
  ['kubelet-serving-csr-pending', undefined, 'http: TLS handshake error from 192.0.2.8:4100: no serving certificate available for the kubelet', 10],
  ['encryption-key-changed', undefined, 'unable to transform key "/registry/secrets/bank/ledger": no matching key was found for the provided AES transformer'],
  ['encryption-key-changed', undefined, 'unable to transform key "/registry/secrets/bank/ledger": invalid padding on input'],
  ['encryption-provider-dropped', undefined, 'unable to transform key "/registry/secrets/bank/ledger": identity transformer tried to read encrypted data'],
  ['encryption-provider-dropped', undefined, 'unable to transform key "/registry/secrets/bank/ledger": no matching prefix found'],
  ['admission-plugin-rejected', 'PodSecurityPolicy', 'enable-admission-plugins plugin "PodSecurityPolicy" is unknown'],
  ['apiserver-probes-refused', undefined, '"Probe failed" pod="kube-system/kube-apiserver-cp4" output="HTTP probe failed with statuscode: 401"'],
  ['certificate-expired', undefined, 'tls: failed to verify certificate: x509: certificate has expired or is not yet valid', 3],
  ['etcd-flag-rejected', '-experimental-initial-corrupt-check', 'flag provided but not defined: -experimental-initial-corrupt-check'],
  ['etcd-v2store-content', undefined, 'detected disallowed custom content in v2store for stage --v2-deprecation=write-only'],
  ['etcd-downgrade-refused', undefined, 'invalid downgrade; server version is lower than determined cluster version'],
  ['etcd-alarm', undefined, 'etcdserver: mvcc: database space exceeded'],
  ['runtime-config-broken', undefined, 'containerd: failed to load TOML from /etc/containerd/config.toml: expected containerd config version equal to or less than `3`, got `4`'],
  ['runtime-config-broken', undefined, 'unable to decode configuration /etc/crio/crio.conf.d/20-bank.conf: toml: line 3: expected a value'],
  ['runtime-handler-missing', 'boxer', 'failed to get sandbox runtime: no runtime for "boxer" is configured'],
  ['runtime-handler-missing', 'boxer', 'failed to find runtime handler boxer from runtime list map[crun:0xc000]'],
  ['schema-1-image', undefined, 'Pulling Schema 1 images have been deprecated and disabled by default since containerd v2.0.'],
  ['schema-1-image', undefined, 'media type "application/vnd.docker.distribution.manifest.v1+prettyjws" is no longer supported since containerd v2.1'],
  ['node-name-mismatch', 'web-3', 'unable to fetch the kubeadm-config ConfigMap: failed to get corresponding node: nodes "web-3" not found'],
  ['drain-blocked-by-budget', 'ledger-0', REFUSAL],
  ['drain-timed-out', undefined, 'drain did not complete within 6m0s'],
  ['node-name-mismatch', 'web-3', 'Error from server (NotFound): nodes "web-3" not found'],
  ['node-name-mismatch', 'web-3', "Calico node 'web-3' is already using the IPv4 address 192.0.2.3."],
];

export function nodeTable(
  ...rows: [name: string, status: string, kubelet: string, runtime: string][]
): string[] {
  const line = (cells: string[]) =>
    cells.map((cell, at) => cell.padEnd([8, 27, 8, 6, 10, 12, 20][at] ?? 0)).join('');
  return [
    line(['NAME', 'STATUS', 'ROLES', 'AGE', 'VERSION', 'INTERNAL-IP', 'OS-IMAGE', 'CONTAINER-RUNTIME']),
    ...rows.map(([name, status, kubelet, runtime]) =>
      line([name, status, '<none>', '41d', kubelet, '192.0.2.9', 'Ubuntu 24.04.1 LTS', runtime]),
    ),
  ];
}

export const ROUTINE = ['Pulled image registry.example/ledger:4', 'Volume attached for pod bank/ledger-0'];

/** Each looks like a failure, and is none. */
// prettier-ignore
export const HEALTHY: Record<string, string[]> = {
  'one race with an exiting container': [`state: error opening file \`/run/crun/${ID}/status\`: No such file or directory`],
  'a failed kill of a container that then goes': [CRUN_KILL, `Removed container ${ID}: bank/ledger-0/app`],
  'a budget that gives way': [REFUSAL, REFUSAL, REFUSAL, 'pod/ledger-0 evicted'],
  'a kubelet that comes up at its second start': [NO_SOCKET, 'I0304 09:15:09.000001 88 server.go:1287] "Started kubelet"'],
  'a runtime that restarts under a running kubelet': ['ListPodSandbox failed: rpc error: code = Unavailable desc = dial unix /run/k/cri.sock: connect: no such file or directory'],
  "cAdvisor's probe for other runtimes": ['unable to connect to CRI-O api service: dial unix /var/run/crio.sock: connect: no such file or directory'],
  'deprecations': ['Flag --network-plugin has been deprecated, will be removed along with dockershim.', '[WARNING SystemVerification]: cgroups v1 support is in maintenance mode'],
  'a gate that is only warned of': ['W0304 09:15:09.000001 88 feature_gate.go:328] unrecognized feature gate: Vendor'],
  'a slip at a prompt': ['error: unknown flag: --namspace'],
  "a pod's missing program": ['runc create failed: exec: "ledger": executable file not found in $PATH', 'fork/exec /app/truncate: no such file or directory'],
  'slices that come and go': ['Created slice kubepods-besteffort.slice', 'Unit kubepods-besteffort-pod7e_11.slice not loaded.'],
  'a kubelet that has yet to register': ['Failed to get node when trying to set owner ref: nodes "w7" not found'],
  'an API server that starts': ['storage is (re)initializing', 'storage is (re)initializing'],
  'a scanner': Array<string>(4).fill('http: TLS handshake error from 192.0.2.8:4100: remote error: tls: bad certificate'),
  'a lock that is waited for': ['Waiting for cache lock: Could not get lock /var/lib/dpkg/lock-frontend.', 'Setting up kubelet (1.34.3-1.1) ...'],
  'an API server that has yet to load its roles': ['"Probe failed" pod="kube-system/kube-apiserver-cp4" output="HTTP probe failed with statuscode: 403"'],
  "an application's probe": ['"Probe failed" pod="bank/ledger-0" output="HTTP probe failed with statuscode: 401"'],
  'a client with an old kubeconfig': Array<string>(4).fill('"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid"'),
  'a serving certificate that is soon approved': Array<string>(3).fill('http: TLS handshake error from 192.0.2.8:4100: no serving certificate available for the kubelet'),
  "another program's flag": ['flag provided but not defined: -colour'],
  'an etcd that starts without its old flag': ['flag provided but not defined: -enable-v2', 'ready to serve client requests'],
  'swap that kubeadm only warns of': ['[WARNING Swap]: running with swap on is not supported. Please disable swap'],
  'a version that kubeadm is forced to take': ['- Specified version to upgrade to "v1.35.1" is too high; kubeadm can upgrade only 1 minor version at a time', '[upgrade/staticpods] Writing new Static Pod manifests'],
  'swap that is off at the second try': ['[ERROR Swap]: running with swap on is not supported. Please disable swap', '[kubelet-start] Starting the kubelet'],
  'prose': ['During a drain the node is Ready,SchedulingDisabled, as in v1.33.', 'SchedulingDisabled is expected here.'],
};
