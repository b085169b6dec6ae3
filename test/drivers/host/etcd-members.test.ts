import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { askMembers } from '../../../src/drivers/host/etcd/members.ts';
import { runtime } from '../../../src/drivers/host/runtimes/runtime.ts';
import { localNode } from './local-node.ts';

const UNLISTED = [{ id: '', healthy: false, isOwn: true }];

it.each([
  ['gives no answer', 0, 'return 124', UNLISTED],
  ['lists etcd, and then gives no answer', 0, '[ "$2" = ls ] && echo etcd', UNLISTED],
  ['has no etcd and no API server', 0, '[ "$2" = ls ] && echo kubelet', []],
  ['is stopped', 3, 'return 1', []],
])('on RKE1, where Docker %s', async (_, unitStatus, docker, members) => {
  const { remote } = await localNode(
    (folder) => `SUPERVISOR=container MANIFESTS=${folder}
      systemctl() { return ${unitStatus}; }; ask_docker() { ${docker}; }; cri_socket() { :; }`,
  );
  expect(await askMembers(remote)).toMatchObject(members);
});

it('a runtime is swapped once its snapshot has notes of a swap', async () => {
  const { folder, remote } = await localNode();
  expect(await runtime(remote).isSwapped('up')).toBe(false);
  mkdirSync(join(folder, 'belay/snapshots/up/node/runtime'), { recursive: true });
  expect(await runtime(remote).isSwapped('up')).toBe(true);
});
