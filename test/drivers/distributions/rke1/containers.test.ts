import { expect, it } from 'vitest';
import { readInventory } from '../../../../src/config/inventory/index.ts';
import { CONFIG, INSPECTED, successorOf } from '../../../../src/drivers/distributions/rke1/definition.ts';
import { rkeSource } from '../../../../src/drivers/distributions/rke1/rke-program.ts';
import { read, refusalOf, written } from '../../../config/inventory/support.ts';

const VERSION = 'v1.24.9-rancher1-1';
const NODES = 'nodes: [{ address: cp1.invalid, role: [controlplane] }]\n';
const LISTED = [
  'INFO[0000] Generating images list for version [v1.24.9-rancher1-1]:',
  'rancher/mirrored-coreos-etcd:v3.5.4',
  'rancher/rke-tools:v0.1.88',
  'rancher/hyperkube:v1.24.9-rancher1',
  'rancher/mirrored-pause:3.6',
];

const program = (script: string) => written({ rke: `#!/bin/sh\n${script}\n` }, 'rke', 0o755);
const listing = () =>
  program(
    `[ "$*" = 'config --system-images --version ${VERSION}' ] && printf '%s\\n' '${LISTED.join("' '")}'`,
  );

async function imagesWith(rke: string, clusterYml: string) {
  const inventory = await readInventory(written(NODES + clusterYml));
  return (await rkeSource(rke, inventory.rke).release(VERSION)).images;
}

it("takes a version's images from rke, under the default registry, and cluster.yml's over those", async () => {
  const registries = 'private_registries: [{ url: other.invalid }, { url: own.invalid, is_default: true }]\n';
  expect(await imagesWith(listing(), `${registries}system_images: { etcd: 'mine:v3.5.9' }`)).toEqual({
    kubernetes: 'own.invalid/rancher/hyperkube:v1.24.9-rancher1',
    kubernetes_services_sidecar: 'own.invalid/rancher/rke-tools:v0.1.88',
    nginx_proxy: 'own.invalid/rancher/rke-tools:v0.1.88',
    pod_infra_container: 'own.invalid/rancher/mirrored-pause:3.6',
    etcd: 'mine:v3.5.9',
  });
});

it("passes over the last upgrade's pins, and needs no program with this one's", async () => {
  const pins = (version: string) => `system_images: { kubernetes: 'mine:v${version}', etcd: 'mine:v3.5.0' }`;
  expect((await imagesWith(listing(), pins('1.23.5'))).etcd).toBe('rancher/mirrored-coreos-etcd:v3.5.4');
  expect(await imagesWith('/nowhere/rke', pins('1.24.9'))).toEqual({
    kubernetes: 'mine:v1.24.9',
    etcd: 'mine:v3.5.0',
  });
});

it('says why there are no images', async () => {
  const failing = program('echo "FATA[0000] k8s version is not supported"; exit 1');
  await expect(imagesWith(failing, '')).rejects.toMatchObject({
    details: { id: 'rke-images-missing', seen: ['FATA[0000] k8s version is not supported'] },
  });
  await expect(imagesWith('/nowhere/rke', '')).rejects.toMatchObject({
    details: { seen: ['there is no such program'] },
  });
  expect(await refusalOf(read(`${NODES}system_images:\n  etcd: --privileged`))).toContain('hosts:3');
});

it('makes a successor of all that a container has of its own, and leaves the rest to the new image', () => {
  const inherited = CONFIG.parse({
    Env: ['PATH=/old'],
    Cmd: ['sh'],
    WorkingDir: '/old',
    Labels: { built: '2021' },
  });
  const HostConfig = { Binds: ['/a:/b'], VolumesFrom: ['service-sidekick'], CpuShares: 7 };
  const own = {
    User: '52034',
    Entrypoint: ['entrypoint.sh', 'kube-scheduler', '--address=0.0.0.0', '--v=2'],
  };
  const Config = {
    ...inherited,
    ...own,
    Image: 'old',
    Hostname: 'cp1',
    Cmd: null,
    Env: ['A=b', 'PATH=/old'],
    Labels: { built: '2021', rke: 'yes' },
  };
  const State = { Status: 'running', Pid: 1, StartedAt: '' };
  const inspected = INSPECTED.parse({
    Id: '1',
    Name: '/kube-scheduler',
    Image: '',
    State,
    Config,
    HostConfig,
    Mounts: [],
  });

  expect(successorOf('kube-scheduler', inspected, inherited, '1.24.9', { kubernetes: 'new' }, false)).toEqual(
    {
      Image: 'new',
      User: '52034',
      Entrypoint: ['entrypoint.sh', 'kube-scheduler', '--v=2'],
      Cmd: [],
      Env: ['A=b'],
      Labels: { rke: 'yes' },
      Volumes: {},
      ExposedPorts: {},
      HostConfig,
    },
  );
});
