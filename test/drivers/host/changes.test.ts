import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { nodeBackups } from '../../../src/drivers/host/backups/node.ts';
import { localNode } from './local-node.ts';

it('names the files and settings that differ from the backup, and none of their values', async () => {
  const { folder, remote } = await localNode();
  const files = {
    'config.yaml': [
      'maxPods: 110\nkey: old-secret\nport: 1\n',
      'key: new-secret\nport: 1\nfailSwapOn: false\n',
    ],
    'flags.env': [
      'ARGS="--v=2 --token=old-secret --root-dir=/a"\n',
      'ARGS="--v=2 --root-dir=/a --node-ip=::1"\n',
    ],
    gone: ['a: 1\n'],
    same: ['a: 1\n', 'a: 1\n'],
  };
  for (const [name, [kept, live]] of Object.entries(files)) {
    const inBackup = join(folder, 'belay/snapshots/up/node/files', folder, name);
    mkdirSync(dirname(inBackup), { recursive: true });
    writeFileSync(inBackup, kept);
    if (live) writeFileSync(join(folder, name), live);
  }
  expect(await nodeBackups(remote).changes('up')).toEqual([
    `${folder}/config.yaml: failSwapOn key maxPods`,
    `${folder}/flags.env: --node-ip --token`,
    `${folder}/gone is gone`,
  ]);
});

it('names nothing on a node with no backup', async () => {
  expect(await nodeBackups((await localNode()).remote).changes('up')).toEqual([]);
});
