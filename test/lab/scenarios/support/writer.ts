import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { balancerConfig } from '../../balancer.ts';
import { NGINX, withExtras } from '../../cache/extras.ts';
import { gatherSupplies } from '../../cache/supplies.ts';
import { textOf } from '../../files.ts';
import { type Lab, waitFor } from '../../lab.ts';
import { paths } from '../../layout.ts';
import type { Scenario } from './scenario.ts';
import type { SteadyRecord } from './steady-client.ts';

const BALANCER = '127.0.0.1:6443';
const THROUGH_IT = [`--server=https://${BALANCER}`, '--tls-server-name=kubernetes', '--request-timeout=10s'];

/** Repeats the work about every second, until it is stopped or the test ends. */
function repeat(work: (round: number) => Promise<unknown>) {
  let isWanted = true;
  const running = (async () => {
    for (let round = 0; isWanted; round += 1) await Promise.all([work(round), sleep(1000)]);
  })();
  const stop = () => ((isWanted = false), running);
  onTestFinished(stop);
  return stop;
}

/** nginx on the operator's machine, until the test ends. It checks no server's health. */
async function startBalancer(lab: Lab) {
  const root = await withExtras((await gatherSupplies([])).debian);
  const [config, libraries] = [join(paths.cluster, 'nginx.conf'), join(root, 'usr/lib/x86_64-linux-gnu')];
  writeFileSync(config, textOf(balancerConfig(BALANCER, lab.nodes, { root, pid: `${config}.pid` })));
  const nginx = ['--library-path', libraries, root + NGINX, '-c', config];
  const balancer = lab.spawn(join(libraries, 'ld-linux-x86-64.so.2'), nginx, { stdio: 'ignore' });
  onTestFinished(() => void balancer.kill());
  await waitFor('the balancer', () => lab.kubectl('get', 'nodes', ...THROUGH_IT));
  return balancer;
}

export async function startSteadyClient(lab: Lab) {
  const balancer = await startBalancer(lab);
  const child = lab.spawn(process.execPath, [
    '--import=tsx',
    join(import.meta.dirname, 'steady-client.ts'),
    BALANCER,
  ]);
  onTestFinished(() => void child.kill());
  return {
    async stop() {
      child.stdin.end();
      const record = JSON.parse(await text(child.stdout)) as SteadyRecord;
      balancer.kill();
      return record;
    },
  };
}

export async function underSteadyClient({ lab }: Scenario, work: () => Promise<void>) {
  const client = await startSteadyClient(lab);
  await work();
  const { answered, retried, failures, slowestMs } = await client.stop();
  console.log(
    `${answered} requests were answered, the slowest in ${slowestMs} ms; ${retried} after a Retry-After.`,
  );
  expect.soft(failures).toEqual([]);
}

/** Creates ConfigMaps through nginx. It knows of no single API server. */
export async function startWriter(lab: Lab) {
  await startBalancer(lab);
  const record = { acknowledged: [] as string[], refused: 0, longestGapMs: 0 };
  let lastAt = Date.now();
  const stop = repeat(async (round) => {
    const { status } = await lab.exec('kubectl', ['create', 'configmap', `write-${round}`, ...THROUGH_IT]);
    record.longestGapMs = Math.max(record.longestGapMs, Date.now() - lastAt);
    if (status !== 0) return (record.refused += 1);
    record.acknowledged.push(`write-${round}`);
    lastAt = Date.now();
  });
  return { stop: () => stop().then(() => record) };
}

/** Asks each stacked member whether it has a leader, and whether it is that leader. */
export function watchQuorum(lab: Lab) {
  const members = lab.nodes.filter(({ role }) => role === 'control-plane');
  const record = { looks: 0, fewestVoters: members.length, leader: '' };
  const stop = repeat(async () => {
    const states = await Promise.all(
      members.map((node) =>
        node
          .attempt('curl -sm 10 127.0.0.1:2381/metrics | grep -E "^etcd_server_(has|is)_leader 1"', {
            // A shutdown can leave nsenter stopped, and the node cannot end until that is gone.
            timeoutMs: 12_000,
          })
          // A node that is off has no vote.
          .catch(() => ({ stdout: '' })),
      ),
    );
    record.looks += 1;
    record.fewestVoters = Math.min(
      record.fewestVoters,
      states.filter(({ stdout }) => stdout.includes('has_')).length,
    );
    members.forEach(({ name }, index) => {
      if (record.looks === 1 && states[index]?.stdout.includes('is_')) record.leader = name;
    });
  });
  return { stop: () => stop().then(() => record) };
}
