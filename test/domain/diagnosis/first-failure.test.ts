import { describe, expect, it } from 'vitest';
import { relevantLines } from '../../../src/domain/diagnosis/evidence.ts';
import { firstFailureIn, LogReader } from '../../../src/domain/diagnosis/index.ts';
import { NO_SOCKET, OLD_FLAG } from './logs.ts';
import {
  NOISY_START,
  apiRefused,
  containerd,
  crashing,
  every,
  exited,
  klogAt,
  kubelet,
  merged,
  noNetwork,
  systemd,
  unit,
  work,
  zapAt,
} from './node-logs.ts';
import { ansible, cutAt } from './wrappings.ts';

const TORN = 'the ledger is torn';
const etcdFatal = (at: number) => zapAt(at, 'fatal', { msg: 'cannot open', error: TORN });
const kubeletExit = (at: number, why = TORN, pid = 88) =>
  kubelet(at, 'E', `"command failed" err="${why}"`, pid);
const unknownError = (at: number) => kubelet(at, 'E', `"Could not sync" err="${TORN}"`);
const etcdRefused = (at: number) =>
  klogAt(
    at,
    'W',
    'logging.go',
    'grpc: failed to connect: dial tcp 127.0.0.1:2379: connect: connection refused',
  );
const record = (program: string, MESSAGE: string) =>
  JSON.stringify({
    __REALTIME_TIMESTAMP: '1772614800000000',
    _HOSTNAME: 'cp4',
    SYSLOG_IDENTIFIER: program,
    MESSAGE,
  });

function report(lines: string[]) {
  const reader = new LogReader();
  reader.push(lines.join('\n'));
  return reader.end();
}

// prettier-ignore
const FAILING: [what: string, component: string | undefined, words: string, log: string[]][] = [
  ['an exit, and not the refused calls before and after it', 'etcd', TORN, [apiRefused(0), unit(1, 'etcd[7]', etcdFatal(1)), exited(1, 'etcd'), ...every(5, 2, 400, apiRefused)]],
  ['an exit after a healthy start', 'kubelet', TORN, [...NOISY_START, ...every(5, 60, 400, work), kubeletExit(401), exited(401, 'kubelet')]],
  ['the earlier of two exits, in logs pasted one after another', 'etcd', TORN, [klogAt(9, 'F', 'hooks.go', 'PostStartHook "roles" failed: no roles'), etcdFatal(2)]],
  ['the log of a pod, behind the kubelet that restarts it', 'etcd', TORN, [...every(10, 0, 300, (at) => crashing(at, 'etcd')), '==> /var/log/pods/kube-system_etcd-cp4_7e/etcd/3.log <==', `2026-03-04T09:04:50.1Z stderr F panic: ${TORN}`]],
  ['the lowest of the components that are down', 'etcd', 'container=etcd', merged(every(5, 0, 300, apiRefused), every(20, 1, 300, (at) => crashing(at, 'kube-apiserver')), every(20, 2, 300, (at) => crashing(at, 'etcd')))],
  ['the component that an exit was waiting for', 'etcd', ':2379', [klogAt(0, 'I', 'options.go', 'external host was not specified'), ...every(5, 1, 20, etcdRefused), 'Error: context deadline exceeded']],
  ['an API server that stays away', 'kube-apiserver', ':6443', [...NOISY_START, ...every(7, 100, 500, apiRefused)]],
  ['a network plugin that never comes', 'network plugin', 'NetworkPluginNotReady', [kubelet(0, 'I', '"Started kubelet"'), ...every(5, 1, 400, noNetwork)]],
  ['an unknown error that lasts', 'kubelet', TORN, merged(every(2, 0, 400, work), every(20, 100, 400, unknownError))],
  ['the error on which an excerpt ends', 'kubelet', TORN, [work(0), work(1), unknownError(2)]],
  ['the plain last words before an exit', 'crio', 'ledger too old', [unit(0, 'crio[5]', 'ledger too old'), exited(0, 'crio')]],
  ['the error above a usage text', 'kubelet', TORN, [unit(0, 'kubelet[5]', `Error: ${TORN}`), unit(0, 'kubelet[5]', '  --strict   exit with an error if invalid'), exited(0, 'kubelet')]],
  ['an exit status, if there is no more', 'kubelet', '203/EXEC', [exited(0, 'kubelet', '203/EXEC'), systemd(9, 'Started kubelet.service - kubelet.')]],
  ['a kill by the kernel', 'etcd', 'Out of memory', [unit(0, 'kernel', 'Out of memory: Killed process 7 (etcd)'), ...every(1, 1, 5, apiRefused)]],
  ['a crash loop that the log leaves just after a start', 'kubelet', TORN, [0, 10, 20].flatMap((at) => [kubelet(at, 'E', `"Failed to start ContainerManager" err="${TORN}"`, at + 1), kubelet(at + 9, 'I', '"Started kubelet"', at + 11)])],
  ['the present cause, and not one that was fixed', 'kubelet', TORN, [kubeletExit(0, 'no ledger', 70), kubeletExit(90), exited(90, 'kubelet')]],
  ['a containerd that boots without its CRI', 'containerd', TORN, [containerd(0, 'info', '"starting containerd"'), containerd(0, 'warning', `"failed to load plugin io.containerd.grpc.v1.cri" error="${TORN}"`), containerd(0, 'info', '"containerd successfully booted in 0.1s"')]],
  ['a panic, by its stack', 'kubelet', TORN, [`panic: ${TORN}`, 'goroutine 1 [running]:', 'k8s.io/kubernetes/pkg/kubelet.NewMainKubelet()']],
  ["klog's error on the next line", 'kube-proxy', TORN, [unit(0, 'kube-proxy[4]', klogAt(0, 'E', 'proxier.go', '"Sync failed" err=<')), unit(0, 'kube-proxy[4]', `        ${TORN}`)]],
  ["Kubernetes' JSON format", 'kubelet', TORN, [JSON.stringify({ ts: 1.5, caller: 'kubelet/kubelet.go:9', msg: 'Could not sync', err: TORN })]],
  ['journalctl -o json', 'containerd', TORN, [record('containerd', `containerd: ${TORN}`), record('systemd', 'containerd.service: Failed with result')]],
  ['a wrapped line', 'kubelet', TORN, cutAt(60)([work(0), kubeletExit(1)])],
  ["the check that failed, and not kubeadm's summary", 'kubeadm', '[ERROR Ledger]', ['[preflight] Running pre-flight checks, and this is the longest line', '\t[WARNING Swap]: failed to read', 'error execution phase preflight: [preflight] Some fatal errors occurred:', `\t[ERROR Ledger]: ${TORN}`]],
  ["the kubelet's exit, behind kubeadm's timeout", 'kubelet', TORN, ["[kubelet-check] It seems like the kubelet isn't running or healthy.", 'error execution phase wait-control-plane: timed out waiting for the condition', kubeletExit(0)]],
  ['what a task of Ansible printed', 'kubeadm', TORN, ansible([`error execution phase addon: ${TORN}`])],
  ["Ansible's own message", 'ansible', TORN, [`fatal: [w7]: FAILED! => {"changed": false, "msg": "${TORN}"}`]],
  ['a failed task whose output has a success', 'package manager', TORN, [`fatal: [w7]: FAILED! => {"rc": 100, "stderr": "E: ${TORN}", "stdout": "Reading\\nSetting up conntrack (1.4)"}`]],
  ["the runtime's error in a pod's events", 'containerd', TORN, ['Name:   ledger-0', 'Events:', '  Normal   Pulled   9s (x4 over 3m)  kubelet  Image is present', '  Warning  BackOff  8s (x9 over 3m)  kubelet  Back-off restarting failed container', `  Warning  Failed   9s (x4 over 3m)  kubelet  Error: failed to create containerd task: ${TORN}`]],
  ['a row of kubectl get events', 'pod ledger-0', TORN, [`bank   20s (x9 over 8m)   Warning   FailedMount   pod/ledger-0   ${TORN}`]],
  ["a pod's one event about its network", 'network plugin', 'subnet.env', ['  Normal   Scheduled  17s  default-scheduler  Assigned', '  Warning  FailedCreatePodSandBox  11s  kubelet  failed (add): open /run/flannel/subnet.env: no such file or directory']],
  ["the kubelet's line, and not systemd's as it starts it", 'kubelet', 'config.yaml', [unit(0, '(kubelet)[70]', 'kubelet.service: Referenced but unset environment variable'), ...NOISY_START.slice(0, 2)]],
  ['a journal whose host was replaced', 'crio', TORN, [unit(0, 'crio[5]', `level=fatal msg="${TORN}"`, '<a host>')]],
  ['a line of nobody', undefined, TORN, [`panic: ${TORN}`]],
];

// prettier-ignore
const HEALTHY: Record<string, string[]> = {
  'a noisy start': NOISY_START,
  'a noisy start, and then work': [...NOISY_START, ...every(5, 60, 900, work)],
  'a start that is not over yet': [kubelet(0, 'I', '"Started kubelet"'), ...every(1, 1, 20, apiRefused)],
  'an API server that was away for a while': merged(every(5, 0, 900, work), every(5, 100, 300, apiRefused)),
  'one unknown error amid work': merged(every(5, 0, 900, work), [unknownError(899)]),
  'an unknown error that has stopped': merged(every(5, 0, 900, work), every(10, 0, 200, unknownError)),
  'an unknown error once an hour': merged(every(100, 0, 10_800, work), every(3600, 0, 10_800, unknownError)),
  'a harmless error that never stops': every(5, 0, 900, (at) => kubelet(at, 'E', '"Nameserver limits exceeded" err="some were omitted"')),
  "an application's crash loop": merged(every(5, 0, 900, work), every(10, 0, 900, (at) => crashing(at, 'ledger', 'bank'))),
  'a unit that is no part of the cluster': [unit(0, 'mailer[3]', `fatal error: ${TORN}`), exited(0, 'mailer'), work(1)],
  'an API server that gives up spare connections to etcd': every(30, 0, 900, (at) => etcdRefused(at).replace('connect: connection refused', 'operation was canceled')),
  'an ordinary stop': [work(0), exited(1, 'kubelet', '143/n/a')],
  'an exit, and a new process that runs on': [unit(0, 'kube-proxy[4]', `panic: ${TORN}`), ...every(40, 5, 90, (at) => unit(at, 'kube-proxy[9]', klogAt(at, 'I', 'proxier.go', '"Synced"')))],
  "an old container's exit, printed below the new one's start": [zapAt(30, 'info', { msg: 'ready to serve client requests' }), etcdFatal(2)],
  'an exit in December, and a start in January': [kubeletExit(0).replace('Mar 04', 'Dec 31'), kubelet(0, 'I', '"Started kubelet"', 90).replace('Mar 04', 'Jan 01')],
  'an add-on that crashed once': [...every(5, 0, 900, work), '==> provisioner [7e11] <==', klogAt(3, 'F', 'main.go', TORN)],
  'a containerd that has its CRI at its second start': [containerd(0, 'warning', '"failed to load plugin io.containerd.grpc.v1.cri"'), containerd(9, 'info', '"containerd successfully booted in 0.1s"', 62)],
  'a task whose failure Ansible ignores': [...ansible([`error: ${TORN}`]), '...ignoring'],
  'a task that Ansible rescues': [...ansible([`error: ${TORN}`]), 'PLAY RECAP ****', 'w7   : ok=9  changed=1  unreachable=0    failed=0  rescued=1'],
  'kubeadm at its second try': [`error execution phase addon: ${TORN}`, '[upgrade] SUCCESS! A control plane node of your cluster was upgraded'],
  'the events of a pod that has started': ['  Warning  FailedMount  3m  kubelet  the volume is not there', '  Normal   Started  2m  kubelet  Started container app', '  Warning  Unhealthy  2m  kubelet  Readiness probe failed: not yet'],
};

describe('the first failure', () => {
  it.each(FAILING)('is %s', (_, component, words, log) => {
    const { findings, firstFailure } = report(log);
    expect(findings).toEqual([]);
    expect(firstFailure?.line).toContain(words);
    expect(firstFailure?.component).toBe(component);
    expect(firstFailureIn(log)?.line).toBe(firstFailure?.line);
  });

  it.each(Object.entries(HEALTHY))('is not found in %s', (_, log) => {
    expect(report(log)).toEqual({ findings: [], telling: [], truncated: false });
  });

  it('has its node, its count, its consequences and a command', () => {
    const exits = every(100, 0, 200, (at) => unit(at, 'containerd[7]', `containerd: ${TORN}`));
    expect(firstFailureIn(merged(exits, every(5, 1, 201, apiRefused)))).toEqual({
      component: 'containerd',
      node: 'cp4',
      message: 'containerd failed first',
      line: exits[0],
      count: 3,
      consequences: [expect.stringMatching(/09:03:21.*connection refused/)],
      remedy: expect.stringContaining('journalctl -b -u containerd'),
    });
  });

  it("does not put an API server on its caller's node", () => {
    expect(firstFailureIn(every(5, 0, 200, apiRefused))).not.toHaveProperty('node');
  });

  it('is not ended by the recovery of another node', () => {
    const other = kubelet(9, 'I', '"Started kubelet"').replace('cp4', 'cp5');
    expect(firstFailureIn([kubeletExit(0), other])?.node).toBe('cp4');
  });

  it('keeps the end of a long line, and no secret', () => {
    const line = firstFailureIn([kubeletExit(0, `${'then: '.repeat(150)}token=hunter2 ${TORN}`)])?.line;
    expect(line).toMatch(/^Mar 04 .{300,380}$/);
    expect(line).toContain(`token=[redacted] ${TORN}`);
  });

  it('outlasts a flood of other errors and exits', () => {
    const word = (index: number) =>
      index.toString(10).replace(/\d/g, (digit) => 'ghijklmnop'.charAt(Number(digit)));
    const flood = Array.from({ length: 1500 }, (_, index) =>
      klogAt(5, index % 2 ? 'E' : 'F', 'proxier.go', `failed: ${word(index)}`),
    );
    expect(firstFailureIn([etcdFatal(0), ...flood])?.line).toContain(TORN);
  });
});

describe('beside a known failure', () => {
  it('is left out if the finding names it', () => {
    expect(report([kubeletExit(0, OLD_FLAG), exited(0, 'kubelet')])).toEqual({
      findings: [expect.objectContaining({ id: 'flag-removed' })],
      telling: [],
      truncated: false,
    });
  });

  it('is the unknown exit that brought the known failure about', () => {
    const { findings, firstFailure } = report([
      unit(0, 'containerd[7]', `containerd: ${TORN}`),
      kubeletExit(1, NO_SOCKET),
    ]);
    expect(findings.map(({ id }) => id)).toEqual(['kubelet-before-runtime']);
    expect(firstFailure?.component).toBe('containerd');
  });
});

describe("the evidence of a node's failure", () => {
  const later = [...'ghijklmnopqr'].map((name) =>
    klogAt(2, 'E', 'kubelet.go', `"Could not sync" err="no ${name}"`),
  );

  it('begins with the decisive line, which its consequences would push out', () => {
    const lines = relevantLines([etcdFatal(0), ...later]);
    expect(lines).toEqual([etcdFatal(0), ...later.slice(-7)]);
  });

  it('has the decisive line once', () => {
    const exit = klogAt(3, 'F', 'kubelet.go', `"Giving up" err="\\"${TORN}\\" failed"`);
    expect(relevantLines([...later, exit])).toEqual([...later.slice(-7), exit]);
  });
});
