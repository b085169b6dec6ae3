import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import type { Lab } from '../../lab.ts';

/** Creates a ConfigMap about every second. Like a balancer, it tries the next API server when one fails. */
export function startWriter(lab: Lab) {
  const servers = lab.nodes.filter(({ role }) => role === 'control-plane').map(({ address }) => address);
  const record = { acknowledged: [] as string[], refusedByAll: [] as number[], longestGapMs: 0 };
  let isWanted = true;

  async function writeOnce(round: number) {
    for (const offset of servers.keys()) {
      const name = `write-${round}-${offset}`;
      const server = `--server=https://${servers[(round + offset) % servers.length]}:6443`;
      const { status } = await lab.exec('kubectl', [
        'create',
        'configmap',
        name,
        server,
        '--request-timeout=10s',
      ]);
      if (status === 0) return record.acknowledged.push(name);
    }
    record.refusedByAll.push(round);
  }

  const running = (async () => {
    for (let round = 0; isWanted; round += 1) {
      const began = Date.now();
      await writeOnce(round);
      await sleep(1000);
      record.longestGapMs = Math.max(record.longestGapMs, Date.now() - began);
    }
  })();

  async function stop() {
    isWanted = false;
    await running;
    return record;
  }
  onTestFinished(async () => void (await stop()));
  return { stop };
}
