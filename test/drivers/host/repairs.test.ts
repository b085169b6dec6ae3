import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { kubelet } from '../../../src/drivers/host/kubelet/kubelet.ts';
import { machine } from '../../../src/drivers/host/machine/machine.ts';
import { localNode } from './local-node.ts';

const job = (round: number) => ({ upgradeId: 'up', round, step: 'step', timeoutMs: 60_000 });
const ends = (ask) => expect.poll(ask, { timeout: 60_000 });

describe.each([
  [
    'a unit',
    (folder) =>
      `SUPERVISOR=systemd UNIT_FOLDERS=${folder}; unit_property() { echo ${folder}/kubelet.service; }`,
  ],
  [
    'a container',
    (folder) =>
      `SUPERVISOR=container; container_field() { printf '%s\\n' kubelet --root-dir=${folder}/root; }`,
  ],
  [
    'a task',
    (folder) =>
      `SUPERVISOR=task; system_ctr() { printf '"args": [\\n  "--root-dir",\\n  "%s"\\n]\\n' ${folder}/root; }`,
  ],
])('the checkpoint of a stopped kubelet that is %s with a --root-dir', (_, standIns) => {
  async function nodeWith(files: string[]) {
    const { folder, remote } = await localNode(standIns);
    const root = join(folder, 'root');
    mkdirSync(root);
    for (const name of files) writeFileSync(join(root, name), 'corrupt');
    writeFileSync(join(folder, 'flags'), `ARGS="--v=2 --root-dir ${root}"\n`);
    writeFileSync(
      join(folder, 'kubelet.service'),
      `[Service]\nEnvironmentFile=-${folder}/flags\nExecStart=/usr/bin/kubelet $ARGS\n`,
    );
    const setAside = () =>
      machine(remote, undefined).edit(job(1), 'set-checkpoints-aside', 'cpu_manager_state');
    return { folder, root, setAside };
  }

  it('is set aside once, also by a job that starts again', async () => {
    const { folder, root, setAside } = await nodeWith(['cpu_manager_state', 'memory_manager_state']);
    await ends(setAside).toMatchObject({ state: 'succeeded' });
    expect(readdirSync(root)).toEqual(['memory_manager_state']);

    writeFileSync(join(root, 'cpu_manager_state'), 'sound');
    rmSync(join(folder, 'belay/run/jobs/up/1-step/exit'));
    await ends(setAside).toMatchObject({ state: 'succeeded' });
    const kept = join(folder, 'belay/snapshots/up/checkpoints/cpu_manager_state.1');
    expect([kept, join(root, 'cpu_manager_state')].map((path) => readFileSync(path, 'utf8'))).toEqual([
      'corrupt',
      'sound',
    ]);
  });

  it('is missed by name where there is none', async () => {
    const { root, setAside } = await nodeWith([]);
    await ends(setAside).toMatchObject({
      state: 'failed',
      output: [`error: the kubelet's root folder ${root} has no checkpoint named cpu_manager_state`],
    });
  });
});

// Released versions write these two names to the node, and their guards read them.
it.each(['install_files', 'install_runtime'])(
  'reviving a kubelet finishes %s, starts the runtime and then the kubelet, and ends the guard',
  async (install) => {
    const steps = ['kubelet_stop', install, 'start_runtime', 'kubelet_start'];
    const { folder, remote } = await localNode((folder) =>
      [
        ...steps.map((step) => `${step}() { echo ${step} >>${folder}/order; }`),
        'runtime_comes_up() { :; }',
      ].join('\n'),
    );
    await ends(() => kubelet(remote).stop(job(1), 120_000)).toMatchObject({ state: 'succeeded' });
    writeFileSync(join(folder, 'belay/run/installing'), `${install} up target\n`);
    await remote.call(['guard_is_armed']);

    await ends(() => kubelet(remote).revive(job(2))).toMatchObject({ state: 'succeeded' });
    expect(readFileSync(join(folder, 'order'), 'utf8').trim().split('\n')).toEqual(steps);
    await expect(remote.call(['guard_is_armed'])).rejects.toThrow('with status 1');
  },
);
