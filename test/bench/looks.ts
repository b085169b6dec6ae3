// Counts the processes that belay's looks start on each node of the lab that is up. docs/measurements.md has the method.
// usage: npm run lab -- run npx tsx test/bench/looks.ts [--checkout FOLDER] [--ssh-user NAME]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { ClusterNode } from '../../src/domain/cluster.ts';
import type { Host } from '../../src/domain/host.ts';
import type { World } from '../../src/domain/world.ts';
import { run } from '../lab/command.ts';
import { paths } from '../lab/layout.ts';

const { values } = parseArgs({
  options: { checkout: { type: 'string', default: '.' }, 'ssh-user': { type: 'string', default: 'root' } },
});
const load = <Module>(file: string) => import(resolve(values.checkout, 'src', file)) as Promise<Module>;
const { connectWorld } = await load<typeof import('../../src/worker/wiring.ts')>('worker/wiring.ts');
const { examine } = await load<typeof import('../../src/activities/examine.ts')>('activities/examine.ts');

function poll(host: Host, { role }: ClusterNode): Promise<unknown> {
  const components = role === 'control-plane' && host.controlPlane.components();
  return Promise.all([host.kubelet.inspect(), host.runtime.inspect(), components]);
}

/** The calls that each look makes to the node, in the order of a visit. The polls share one host, as a proof's do. */
function looksAt(world: World, node: ClusterNode): Record<string, () => Promise<unknown>> {
  const proved = world.host(node);
  return {
    'reading the node': () => {
      const host = world.host(node, 'survey');
      return Promise.all([
        host.facts().then(({ layout }) => (layout.etcd === 'none' ? undefined : host.etcd.members())),
        host.preflight.conditions(undefined),
        examine(host),
        node.role === 'control-plane' && host.controlPlane.components(),
      ]);
    },
    'the baseline': async () => {
      const [host, batched] = [world.host(node), world.host(node, 'survey')];
      await world.host(node).facts();
      await Promise.all([host.snapshot.baseline('none'), host.kubelet.inspect(), host.runtime.inspect()]);
      await Promise.all([batched.facts(), batched.preflight.conditions(undefined)]);
      await Promise.all([host.kubelet.inspect(), host.runtime.inspect()]);
      await host.runtime.sandboxImage();
    },
    "the proof's first poll": () => poll(proved, node),
    'a later poll': () => poll(proved, node),
    'its last poll': async () => {
      await poll(proved, node);
      await proved.runtime.running();
      await examine(proved);
    },
  };
}

/** The node's sshd and its sessions, by their ids on this machine. */
async function sshdOf(name: string): Promise<string[]> {
  const init = readFileSync(join(paths.node(name), 'init.pid'), 'utf8').trim();
  return (await run(['pgrep', '--ns', init, '--nslist', 'pid', '^sshd'])).split('\n').filter(Boolean);
}

/** A process is a fork or a clone that is no thread. One that then runs a program of its own counts once. */
async function processesDuring(name: string, look: () => Promise<unknown>): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'belay-looks-'));
  const trace = join(folder, 'trace');
  const pids = await sshdOf(name);
  const calls = ['--trace=fork,vfork,clone,clone3', '--signal=none', '--status=successful'];
  const strace = spawn('strace', ['--follow-forks', ...calls, '--output', trace, '--attach', pids.join()]);
  let said = '';
  strace.stderr.on('data', (text: Buffer) => (said += text.toString()));
  try {
    for (let tries = 0; !pids.every((pid) => said.includes(`Process ${pid} attached`)); tries++) {
      if (tries === 100) throw new Error(`strace did not attach: ${said}`);
      await sleep(100);
    }
    await look();
  } finally {
    strace.kill('SIGINT');
    await once(strace, 'close');
  }
  const lines = readFileSync(trace, 'utf8').split('\n');
  rmSync(folder, { recursive: true });
  return lines.filter((line) => /^\d+ +(v?fork|clone3?)\(/.test(line) && !line.includes('CLONE_THREAD'))
    .length;
}

const { kubeconfig, sshKey, knownHosts } = paths;
const access = { kubeconfig, sshKey, knownHosts, sshUser: values['ssh-user'], sshConfig: 'none' };
const connected = await connectWorld(access);
try {
  const world = connected.open(AbortSignal.timeout(10 * 60_000));
  const table: Record<string, Record<string, number>> = {};
  for (const node of await world.cluster.nodes.list()) {
    // The login is not part of a look.
    await world.host(node).snapshot.baseline('none');
    for (const [title, look] of Object.entries(looksAt(world, node))) {
      (table[title] ??= {})[node.name] = await processesDuring(node.name, look);
    }
  }
  console.table(table);
} finally {
  await connected.close();
}
