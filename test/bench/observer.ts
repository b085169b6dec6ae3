// Runs on the operator's machine, and lists the nodes four times a second. When its input ends, it prints what it saw.
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeConfig } from '@kubernetes/client-node';

export interface Observation {
  cordonedMs: Record<string, number>;
  /** The longest time between two answers, and the sum of all that were over a second. */
  longestGapMs: number;
  gapsMs: number;
}

const config = new KubeConfig();
config.loadFromDefault();
const options = {};
await config.applyToHTTPSOptions(options);
const url = `${config.getCurrentCluster().server}/api/v1/nodes`;

async function listNodes() {
  const body = await new Promise<string>((resolve, reject) => {
    const request = get(url, { ...options, signal: AbortSignal.timeout(1000) }, (answer) =>
      resolve(text(answer)),
    );
    request.on('error', reject);
  });
  return JSON.parse(body).items;
}

const seen: Observation = { cordonedMs: {}, longestGapMs: 0, gapsMs: 0 };
process.stdin.resume().on('end', () => process.stdout.write(JSON.stringify(seen), () => process.exit()));

for (let lastMs = Date.now(), cordoned = []; ; await sleep(250)) {
  const nodes = await listNodes().catch(() => undefined);
  if (!nodes) continue;
  const passedMs = Date.now() - lastMs;
  lastMs += passedMs;
  seen.longestGapMs = Math.max(seen.longestGapMs, passedMs);
  if (passedMs > 1000) seen.gapsMs += passedMs;
  for (const name of cordoned) seen.cordonedMs[name] = (seen.cordonedMs[name] ?? 0) + passedMs;
  cordoned = nodes.filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
}
