import { describe, expect, it } from 'vitest';
import { downloadsFor } from '../../../../src/domain/artifacts/downloads.ts';
import { rewire } from '../../../../src/domain/distributions/rke1/hop.ts';
import {
  containersProblem,
  outdated,
  type Container,
  type RkeImages,
} from '../../../../src/domain/distributions/rke1/release.ts';
import { reportOn } from '../../../../src/domain/operations/upgrade/planner.ts';
import { describeChanges, stepOf } from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf, visitPhasesOf } from '../../../../src/domain/plan/plan.ts';
import { DEFAULT_SPEC } from '../../../../src/domain/spec.ts';
import { versionOfImage } from '../../../../src/domain/version.ts';
import { escalationFor } from '../../../../src/domain/visit/remedies.ts';
import { changed, clusterState, node, pod } from '../../support/cluster-states.ts';

function imagesOf(version: string, tools = '0.1.88'): RkeImages {
  return {
    kubernetes: `rancher/hyperkube:v${version}-rancher1`,
    kubernetes_services_sidecar: `rancher/rke-tools:v${tools}`,
    nginx_proxy: `rancher/rke-tools:v${tools}`,
    etcd: 'rancher/mirrored-coreos-etcd:v3.5.4',
    pod_infra_container: 'rancher/mirrored-pause:3.6',
  };
}

function containersOf(images: RkeImages, flags = {}): Container[] {
  const container = (name: string, image = '') => ({
    name,
    image,
    instance: '1',
    healthy: true,
    hasOldTools: false,
    flags,
  });
  return [
    container('service-sidekick', images.kubernetes_services_sidecar),
    container('nginx-proxy', images.nginx_proxy),
    container('kubelet', images.kubernetes),
  ];
}

function planned(from: string, to: string, given = {}) {
  const { docker = '20.10.24', cgroupVersion = 1, tools, flags, settings, spec, pods = [] } = given;
  const nodes = ['cp1', 'w1'].map((name) =>
    changed(
      node(name, from),
      {
        cgroupVersion,
        layout: { runtime: 'docker', installer: 'container', supervisor: 'container', controlPlane: 'rke' },
      },
      {
        containers: containersOf(imagesOf(from), flags),
        runtime: { name: 'docker', version: docker, versionOnDisk: docker, stale: false },
      },
    ),
  );
  const rkeVersion = `v${to}-rancher1-1`;
  const report = reportOn(
    clusterState(to, nodes, {
      spec: { ...DEFAULT_SPEC, to, rkeVersion, ...spec },
      kubeadm: undefined,
      rke: { release: { version: rkeVersion, images: imagesOf(to, tools) }, settings },
      pods,
    }),
  );
  const blockers = new Set(
    report.findings.filter(({ severity }) => severity === 'blocker').map(({ id }) => id),
  );
  return {
    ...report,
    blockers: [...blockers],
    nodePlans: visitsOf(report.plan).map(({ nodePlan }) => nodePlan),
  };
}

describe('a plan for RKE1', () => {
  it('replaces containers, and neither runs kubeadm nor downloads a file', () => {
    const { blockers, nodePlans } = planned('1.23.5', '1.24.9');
    expect(blockers).toEqual([]);
    expect(
      nodePlans.map((each) => [stepOf(each, 'kubeadm'), stepOf(each, 'start-containers')?.release.version]),
    ).toEqual([
      [undefined, 'v1.24.9-rancher1-1'],
      [undefined, 'v1.24.9-rancher1-1'],
    ]);
    expect(nodePlans.flatMap((nodePlan) => downloadsFor(nodePlan, DEFAULT_SPEC))).toEqual([]);
  });

  it('visits a node whose Kubernetes is right only if another image is not', () => {
    expect(planned('1.24.9', '1.24.9').finished).toEqual(['cp1', 'w1']);
    expect(planned('1.24.9', '1.24.9', { tools: '0.1.92' }).nodePlans).toHaveLength(2);
  });

  it.each([
    ['1.22.4', '1.24.9', {}, 'rke-hop-unsafe'],
    ['1.21.9', '1.22.4', {}, 'rke-hop-unsafe'],
    [
      '1.24.9',
      '1.25.9',
      { flags: { 'enable-admission-plugins': 'NodeRestriction,PodSecurityPolicy' } },
      'rke-hop-unsafe',
    ],
    ['1.26.9', '1.27.9', { flags: { 'cloud-provider': 'aws' } }, 'rke-hop-unsafe'],
    ['1.25.9', '1.26.9', { flags: { 'cloud-provider': 'aws' } }, undefined],
    ['1.23.5', '1.24.9', { cgroupVersion: 2, tools: '0.1.91' }, 'rke-tools-too-old'],
    ['1.23.5', '1.24.9', { cgroupVersion: 2, tools: '0.1.100' }, undefined],
    ['1.23.5', '1.24.9', { docker: '25.0.5' }, 'docker-unsupported'],
    ['1.24.9', '1.25.9', { docker: '25.0.5' }, undefined],
    ['1.23.5', '1.24.9', { docker: '19.03.15' }, undefined],
    ['1.23.5', '1.24.9', { docker: '25.0.5', spec: { runtime: { version: '24.0.9' } } }, undefined],
    ['1.23.5', '1.24.9', { spec: { runtime: { version: '26.1.5' } } }, 'docker-unsupported'],
    [
      '1.23.5',
      '1.24.9',
      { docker: '25.0.5', settings: { systemImages: {}, ignoresDockerVersion: true } },
      undefined,
    ],
    ['1.23.5', '1.24.9', { spec: { rkeVersion: undefined } }, 'target-unfit'],
    ['1.23.5', '1.24.9', { spec: { etcd: { version: '3.5.30' } } }, 'etcd-not-on-hosts'],
  ])('from %s to %s with %j is blocked by %s', (from, to, given, id) => {
    expect(planned(from, to, given).blockers).toEqual(id ? [id] : []);
  });

  it('is blocked where Rancher provisioned the cluster, but not where it only imported it', () => {
    const agent = (kind: string, name: string) => [
      pod(name, { namespace: 'cattle-system', controller: { kind, name } }),
    ];
    expect(planned('1.23.5', '1.23.6', { pods: agent('DaemonSet', 'cattle-node-agent') }).blockers).toEqual([
      'rancher-provisioned',
    ]);
    expect(
      planned('1.23.5', '1.23.6', { pods: agent('ReplicaSet', 'cattle-cluster-agent-1') }).blockers,
    ).toEqual([]);
  });

  it('gives the lines of cluster.yml, with the pins that would go stale', () => {
    const { kubernetes, etcd } = imagesOf('1.23.5');
    const { plan } = planned('1.23.5', '1.24.9', { settings: { systemImages: { kubernetes, etcd } } });
    expect(visitPhasesOf(plan).at(-1)?.inventoryLines).toEqual([
      'kubernetes_version: v1.24.9-rancher1-1',
      'enable_cri_dockerd: true',
      'system_images:',
      '  kubernetes: rancher/hyperkube:v1.24.9-rancher1',
    ]);
  });

  it("fetches Docker's release under the machine's own name, and says that all containers restart", () => {
    const runtime = { version: '19.03.15', sha256: 'abc' };
    const [nodePlan] = planned('1.23.5', '1.23.5', { spec: { runtime } }).nodePlans;
    expect(downloadsFor(nodePlan, { ...DEFAULT_SPEC, runtime })).toMatchObject([
      [
        'release',
        { url: 'https://download.docker.com/linux/static/stable/x86_64/docker-19.03.15.tgz', sha256: 'abc' },
      ],
    ]);
    expect(describeChanges(nodePlan)).toContain('restart every container');
  });
});

it("refuses a version of RKE1 for a cluster that is not RKE1's", () => {
  const spec = { ...DEFAULT_SPEC, to: '1.34.3', rkeVersion: 'v1.34.3-rancher1-1' };
  expect(reportOn(clusterState('1.34.3', [node('cp1')], { spec })).findings[0]?.id).toBe('target-unfit');
});

it('replaces what takes its entrypoint from a new sidekick, and nothing for an image that is not named', () => {
  const names = (containers: Container[], images: RkeImages) =>
    outdated(containers, images).map(({ name }) => name);
  const now = containersOf(imagesOf('1.24.9'));
  expect(names(now, {})).toEqual([]);
  expect(names(now, { kubernetes: 'other' })).toEqual(['kubelet']);
  expect(names(now, { kubernetes_services_sidecar: 'other' })).toEqual(['service-sidekick', 'kubelet']);
  expect(names([{ ...now[2], hasOldTools: true }], {})).toEqual(['kubelet']);
});

it('holds tools from an earlier sidekick against a container only where new ones were asked for', () => {
  const containers = containersOf(imagesOf('1.24.9')).map((each) => ({ ...each, hasOldTools: true }));
  expect(containersProblem(containers)).toBeUndefined();
  expect(containersProblem(containers, imagesOf('1.24.9'))?.message).toContain('kubelet is not the new one');
});

it('reads a version from the tag of an image, never from its registry', () => {
  expect(versionOfImage('10.1.2.3:5000/coreos-etcd:v3.4.16-rancher1')).toBe('3.4.16');
  expect(versionOfImage('10.1.2.3:5000/coreos-etcd')).toBeUndefined();
});

describe('a kubelet', () => {
  const words = [
    'entrypoint.sh',
    'kubelet',
    '--root-dir=/opt/rke/var/lib/kubelet',
    '--network-plugin=cni',
    '--v=2',
  ];
  const wiring = { words, env: ['A=b'], binds: ['/run:/run'] };

  it('stays as it is before 1.24', () => {
    expect(rewire('kubelet', wiring, '1.23.6', {})).toEqual(wiring);
  });

  it('is wired to cri-dockerd from 1.24, once', () => {
    const rewired = rewire('kubelet', wiring, '1.24.9', {});
    expect(rewired).toEqual({
      words: [
        ...words.filter((word) => !word.includes('network')),
        ...['--container-runtime=remote', '--container-runtime-endpoint=unix:///var/run/cri-dockerd.sock'],
      ],
      env: ['A=b', 'RKE_KUBELET_CRIDOCKERD=true'],
      binds: ['/run:/run', '/opt/rke/var/lib/cri-dockerd:/var/lib/cri-dockerd'],
    });
    expect(rewire('kubelet', rewired, '1.25.9', {})).toEqual(rewired);
    expect(rewire('kubelet', rewired, '1.27.1', {}).words).not.toContain('--container-runtime=remote');
  });
});

it('repairs a missing slice by restarting the kubelet, then Docker, then the machine if that is allowed', () => {
  expect(escalationFor(['kubepods-slice-missing'], true, true)).toEqual([
    'restart-kubelet',
    'restart-containers',
    'reboot',
  ]);
  expect(escalationFor(['kubepods-slice-missing'], false, true)).not.toContain('reboot');
});
