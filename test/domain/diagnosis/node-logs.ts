// Lines in each program's format, written for these tests. `at` counts seconds from 09:00 on 4 March.

function clock(at: number): string {
  return new Date(Date.UTC(2026, 2, 4, 9, 0, at)).toISOString().slice(11, 19);
}

export const klogAt = (at: number, level: string, file: string, message: string) =>
  `${level}0304 ${clock(at)}.120044      88 ${file}:72] ${message}`;
export const zapAt = (at: number, level: string, fields: object) =>
  JSON.stringify({ level, ts: `2026-03-04T${clock(at)}.120Z`, caller: 'etcdmain/etcd.go:204', ...fields });
export const unit = (at: number, program: string, message: string, node = 'cp4') =>
  `Mar 04 ${clock(at)} ${node} ${program}: ${message}`;

export const systemd = (at: number, message: string) => unit(at, 'systemd[1]', message);
export const exited = (at: number, name: string, status = '1/FAILURE') =>
  systemd(at, `${name}.service: Main process exited, code=exited, status=${status}`);
export const kubelet = (at: number, level: string, message: string, pid = 88) =>
  unit(at, `kubelet[${pid}]`, klogAt(at, level, 'kubelet.go', message));
export const containerd = (at: number, level: string, message: string, pid = 61) =>
  unit(at, `containerd[${pid}]`, `time="2026-03-04T${clock(at)}Z" level=${level} msg=${message}`);

export function every(seconds: number, from: number, to: number, line: (at: number) => string): string[] {
  return Array.from({ length: Math.floor((to - from) / seconds) + 1 }, (_, turn) =>
    line(from + turn * seconds),
  );
}

/** Merges the lines of a journal by their time. */
export const merged = (...logs: string[][]) =>
  logs.flat().toSorted((a, b) => a.slice(7, 15).localeCompare(b.slice(7, 15)));

export const work = (at: number) => kubelet(at, 'I', '"SyncLoop (PLEG): event for pod" pod="bank/ledger-0"');
export const apiRefused = (at: number) =>
  kubelet(
    at,
    'E',
    '"Failed to ensure lease exists, will retry" err="Get \\"https://192.0.2.4:6443/apis\\": dial tcp 192.0.2.4:6443: connect: connection refused"',
  );
export const noNetwork = (at: number) =>
  kubelet(at, 'E', '"Container runtime network not ready" networkReady="reason:NetworkPluginNotReady"');
export const crashing = (at: number, name: string, namespace = 'kube-system') =>
  kubelet(
    at,
    'E',
    `"Error syncing pod, skipping" err="CrashLoopBackOff: back-off 40s restarting failed container=${name} pod=${name}-cp4_${namespace}(7e11)"`,
  );

/** A control-plane node's first start, until it is Ready. */
export const NOISY_START = [
  kubelet(0, 'E', '"command failed" err="open /var/lib/kubelet/config.yaml: no such file or directory"', 70),
  exited(0, 'kubelet'),
  containerd(1, 'error', '"failed to load cni during init" error="cni config load failed"'),
  containerd(1, 'info', '"containerd successfully booted in 0.04s"'),
  kubelet(10, 'I', '"Started kubelet"'),
  kubelet(10, 'E', '"Image garbage collection failed once" err="invalid capacity 0 on image filesystem"'),
  kubelet(11, 'E', '"An error that no list has" err="the ledger is not open yet"'),
  ...every(1, 11, 24, apiRefused),
  kubelet(25, 'I', '"Successfully registered node" node="cp4"'),
  ...every(5, 26, 50, noNetwork),
  kubelet(52, 'I', '"Fast updating node status as it just became ready"'),
];
