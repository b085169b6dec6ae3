// Counts the processes that belay's looks start on each node of the lab that is up. docs/figures.md has the method.
// usage: npm run lab -- run node --import tsx test/bench/looks.ts [--checkout FOLDER] [--ssh-user NAME]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Host } from '../../src/domain/drivers/host.ts';
import type { Drivers } from '../../src/domain/drivers/index.ts';
import { messageOf } from '../../src/domain/errors.ts';
import type { ClusterNode } from '../../src/domain/facts/cluster.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { run } from '../lab/command.ts';
import { paths } from '../lab/layout.ts';
import { waitFor } from '../lab/wait.ts';

const { values } = parseArgs({
  options: { checkout: { type: 'string', default: '.' }, 'ssh-user': { type: 'string', default: 'root' } },
});
const load = <Module>(file: string) => import(resolve(values.checkout, 'src', file)) as Promise<Module>;
const { connectDrivers } = await load<typeof import('../../src/worker/wiring.ts')>('worker/wiring.ts');
const { examine } = await load<typeof import('../../src/activities/facts/examine.ts')>(
  'activities/facts/examine.ts',
);
const { inspectCluster } = await load<typeof import('../../src/activities/facts/cluster-state.ts')>(
  'activities/facts/cluster-state.ts',
);

function poll(host: Host, { role }: ClusterNode): Promise<unknown> {
  const components = role === 'control-plane' && host.controlPlane.components();
  return Promise.all([host.kubelet.inspect(), host.runtime.inspect(), components]);
}

async function readNodes(drivers: Drivers): Promise<void> {
  const { nodes } = await inspectCluster(
    drivers,
    DEFAULT_SPEC,
    { takeOver: false, onProgress: () => undefined },
    'repair',
  );
  const errors = nodes.flatMap(({ error, host }) => [error, host?.conditions]);
  const failure = errors.find((each) => each instanceof Error);
  if (failure) throw failure;
}

/** The calls that each later look makes to the node, in the order of a visit. The polls share one host, as a proof's do. */
function looksAt(drivers: Drivers, node: ClusterNode): Record<string, () => Promise<unknown>> {
  const proved = drivers.host(node);
  return {
    'the baseline': async () => {
      const [host, batched] = [drivers.host(node), drivers.host(node, 'inspect')];
      await drivers.host(node).facts();
      await Promise.all([host.backups.baseline('none'), host.kubelet.inspect(), host.runtime.inspect()]);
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

/** The node's sshd and its open connections, by their ids on this machine. */
async function sshdOf(name: string): Promise<string[]> {
  const init = readFileSync(join(paths.node(name), 'init.pid'), 'utf8').trim();
  return (await run(['pgrep', '--ns', init, '--nslist', 'pid', '^sshd'])).split('\n').filter(Boolean);
}

/** Gives a function that ends the trace and counts. A process is a fork, or a clone that is no thread. */
async function trace(name: string): Promise<() => Promise<number>> {
  const pids = await sshdOf(name);
  const folder = mkdtempSync(join(tmpdir(), 'belay-looks-'));
  const file = join(folder, 'trace');
  const calls = ['--trace=fork,vfork,clone,clone3', '--signal=none', '--status=successful'];
  const strace = spawn('strace', ['--follow-forks', ...calls, '--output', file, '--attach', pids.join()]);
  const ended = once(strace, 'close');
  let said = '';
  strace.stderr.on('data', (text: Buffer) => (said += text.toString()));
  await waitFor(`strace to attach to ${name}`, () =>
    pids.every((pid) => said.includes(`Process ${pid} attached`)),
  );
  return async () => {
    strace.kill('SIGINT');
    await ended;
    const lines = readFileSync(file, 'utf8').split('\n');
    rmSync(folder, { recursive: true });
    return lines.filter((line) => /^\d+ +(v?fork|clone3?)\(/.test(line) && !line.includes('CLONE_THREAD'))
      .length;
  };
}

const { kubeconfig, sshKey, knownHosts } = paths;
const access = { kubeconfig, sshKey, knownHosts, sshUser: values['ssh-user'], sshConfig: 'none' };
const connected = await connectDrivers(access);
try {
  const drivers = connected.open(AbortSignal.timeout(10 * 60_000));
  const nodes = await drivers.cluster.nodes.list();
  const looks = nodes.map((node) => looksAt(drivers, node));
  // The login is not part of a look.
  await Promise.all(nodes.map((node) => drivers.host(node).backups.baseline('none')));
  const count = async (title: string, look: () => Promise<unknown>): Promise<void> => {
    const tracers = await Promise.all(nodes.map(({ name }) => trace(name)));
    const [outcome] = await Promise.allSettled([look()]);
    const counts = await Promise.all(tracers.map((stop) => stop()));
    const figures = nodes.map(({ name }, index) => `${name} ${counts[index]}`).join(', ');
    console.log(`${title}: ${outcome.status === 'fulfilled' ? figures : messageOf(outcome.reason)}`);
    if (outcome.status === 'rejected') process.exitCode = 1;
  };
  await count('reading the node', () => readNodes(drivers));
  for (const title of Object.keys(looks[0] ?? {}))
    await count(title, () => Promise.all(looks.map(async (each) => each[title]?.())));
} finally {
  await connected.close();
}
