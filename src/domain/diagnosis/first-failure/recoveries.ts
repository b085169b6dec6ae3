// Lines that show a component to be starting, or to work.
import { NETWORK, RUNTIME } from './components.ts';

/** Each shows that its writer works, and so do the components listed, which the writer has just used. */
const RECOVERIES: [RegExp, string[]][] = [
  [/^"?Started kubelet(?!\.)|"msg":"Started kubelet/, [RUNTIME]],
  [
    /Successfully registered node|was previously registered|Observed pod startup duration/,
    ['kube-apiserver', 'etcd', RUNTIME],
  ],
  [/just became ready|NodeReady\b|Node became ready/, ['kube-apiserver', 'etcd', RUNTIME, NETWORK]],
  [/[Cc]aches are synced|[Ss]uccessfully acquired lease/, ['kube-apiserver', 'etcd']],
  [/Serving securely on/, []],
  [
    /containerd successfully booted|Daemon has completed initialization|Found CNI network|Starting seccomp notifier/,
    [],
  ],
  [/ready to serve client requests|serving client traffic|elected leader|established TCP streaming/, []],
  [
    /SUCCESS!|initialized successfully|has joined the cluster|was successfully (?:updated|upgraded)|upgraded successfully/,
    ['kubelet', 'kube-apiserver', 'etcd'],
  ],
  [/^Setting up \S{1,80} \(\d|^Complete!|Finished building Kubernetes cluster/, []],
  [/\bNormal\s{1,40}Started\s|\bNormal\s{1,40}Ready\s/, [RUNTIME, NETWORK]],
];
const ANY_RECOVERY = new RegExp(RECOVERIES.map(([{ source }]) => source).join('|'));

export const STARTING =
  /Kubelet version|Started kubelet|Golang settings|external host was not|starting containerd|Starting CRI-O|starting (?:an )?etcd|^Version: v1|Attempting to register node|garbage collection failed once/;

/** If the line shows that its writer works: the other components that it shows to work. */
export function recoveryIn(message: string): string[] | undefined {
  if (!ANY_RECOVERY.test(message)) return undefined;
  return RECOVERIES.find(([pattern]) => pattern.test(message))?.[1];
}
