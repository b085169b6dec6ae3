import { describe, expect, it } from 'vitest';
import { migrationReportOn } from '../../../src/domain/operations/migration/planner.ts';
import { describeChanges } from '../../../src/domain/plan/node-plan.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { cgroupMountsOf } from '../../../src/drivers/kubernetes/preflight/cgroup-mounts.ts';
import { changed, clusterState, oci, pod, setup } from '../support/cluster-states.ts';
import { inspected, kubelet, reportFor } from '../support/planned-nodes.ts';

const bootLoader = { tool: 'grubby', running: ['BOOT_IMAGE=/a', 'ro', 'quiet'], configured: ['quiet'] };
const withDriver = (cgroupDriver) => ({ setup: setup({ onDisk: { digest: '', cgroupDriver } }) });

function onV1(conditions = {}, host = {}, version = '1.33.4') {
  const own = { pending: { rebootReasons: [], bootLoader }, ...withDriver('systemd'), ...host };
  const seen = { kubelet: kubelet([], { cgroupDriver: 'systemd' }), ...conditions };
  return changed(inspected('w1', seen, own, version), { cgroupVersion: 1 });
}

function reportOn(w1, pods = []) {
  const spec = { ...DEFAULT_SPEC, maintenance: { kind: 'migration' }, reboot: 'if-needed' };
  const report = migrationReportOn(clusterState('1.33.4', [inspected('cp1'), w1], { spec, pods }));
  const findings = report.findings.filter(
    ({ id }) => /cgroup|boot|kernel/.test(id) && id !== 'cgroup-v2-workloads',
  );
  return { ...report, findings, found: findings.map(({ severity, id }) => `${severity} ${id}`) };
}

it('visits only the nodes on cgroup v1', () => {
  const { plan, finished, found } = reportOn(onV1());
  expect(plan.nodePlans.map(describeChanges)).toEqual([['cgroup v1 → v2, by grubby', 'reboot']]);
  expect([finished, found]).toEqual([['cp1'], []]);
});

it('is the remedy for a node that Kubernetes 1.35 refuses', () => {
  const { findings } = reportFor([onV1({}, {}, '1.34.3')], {}, '1.35.0');
  expect(findings.find(({ id }) => id === 'cgroup-v1-refused').remedy).toContain('belay migrate cgroup-v2');
});

describe('the plan finds', () => {
  const unsupported = ['blocker cgroup-v2-unsupported'];
  const runtime = { name: 'containerd', version: '1.3.9', versionOnDisk: '1.3.9', stale: false };
  it.each([
    ['kernel 5.4', onV1({ kernel: '5.4.0-216-generic' }), unsupported],
    ['nothing against kernel 5.10', onV1({ kernel: '5.10.0-35-amd64' }), []],
    ["Red Hat's 4.18", onV1({ kernel: '4.18.0-553.el8_10.x86_64' }), ['warning cgroup-v2-unsupported']],
    ['an old kubelet', onV1({}, {}, '1.24.17'), unsupported],
    ['an old runtime', onV1({}, { runtime }), unsupported],
    [
      'an old runc',
      onV1({}, { setup: setup({ ociOnDisk: oci('runc', { version: '1.0.0-rc10' }) }) }),
      unsupported,
    ],
    ['cgroupfs in both', onV1({ kubelet: kubelet() }, withDriver('cgroupfs')), unsupported],
    ['cgroupfs in the kubelet alone', onV1({ kubelet: kubelet() }), ['blocker cgroup-driver-mismatch']],
    [
      'no boot loader to edit',
      onV1({}, { pending: { rebootReasons: [] } }),
      ['blocker boot-loader-unsupported'],
    ],
  ])('%s', (_, w1, found) => {
    expect(reportOn(w1).found).toEqual(found);
  });

  it('other arguments that the reboot would change', () => {
    const pending = {
      rebootReasons: [],
      bootLoader: { ...bootLoader, configured: ['iommu=pt', '$tuned_params'] },
    };
    expect(reportOn(onV1({}, { pending })).findings).toMatchObject([{ diff: ['- quiet', '+ iommu=pt'] }]);
  });

  it.each([
    ['/sys/fs/cgroup/cpu,cpuacct/kubepods', ['blocker pod-mounts-cgroups']],
    ['/sys/fs/cgroup/', ['warning pod-mounts-cgroups']],
    ['/sys/fs/cgroup/cpu.stat', ['warning pod-mounts-cgroups']],
    ['/sys/fs/cgroups', []],
  ])('a mount of %s once for each workload, and only on the nodes that move', (path, found) => {
    const cgroupMounts = cgroupMountsOf({ spec: { volumes: [{ hostPath: { path } }, { emptyDir: {} }] } });
    const agent = { cgroupMounts, controller: { kind: 'DaemonSet', name: 'agent' } };
    const pods = [pod('a', agent), pod('b', agent), pod('c', { cgroupMounts, node: 'cp1' })];
    expect(reportOn(onV1(), pods).found).toEqual(found);
  });
});
