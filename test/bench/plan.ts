// Measures planning for a large cluster: the real Kubernetes driver against a fake API, and simulated hosts.
// Usage: npm run bench:plan -- [--nodes N] [--pods N] [--budgets N]
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { planUpgrade } from '../../src/activities/operations/upgrade/plan.ts';
import { planDocument } from '../../src/client/render/documents.ts';
import { planLines } from '../../src/client/render/plan.ts';
import { toJson } from '../../src/client/render/screen.ts';
import { paint } from '../../src/client/render/text.ts';
import { groupedBy } from '../../src/domain/group-by.ts';
import { visitsOf } from '../../src/domain/plan/plan.ts';
import { hasBlockers, type PlanReport } from '../../src/domain/plan/report.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { connectKubernetes, type KubernetesConnection } from '../../src/drivers/kubernetes/connect.ts';
import { simulatedDrivers } from '../../src/simulator/drivers.ts';
import { Site } from '../../src/simulator/site.ts';
import { base64 } from '../drivers/kubernetes/certificates.ts';
import type { Listening, Served } from './api-server.ts';
import { CONTROL_PLANES, FROM, RUNTIME, type Size } from './objects.ts';

const TARGET = { wallSeconds: 60, rssMiB: 1024 };
const SPEC = { ...DEFAULT_SPEC, to: '1.34.3', maxUnavailable: 50 };

const size = readSize();
const child = fork(new URL('api-server.ts', import.meta.url), [JSON.stringify(size)]);
const connection = connect(await nextMessage<Listening>(child));
const { signal } = new AbortController();
const site = new Site({
  controlPlanes: CONTROL_PLANES,
  workers: size.nodes - CONTROL_PLANES,
  version: FROM,
  runtime: RUNTIME,
  beatMs: 0,
});
const drivers = { ...simulatedDrivers(site)(signal), cluster: connection.cluster(signal) };

console.log(`${size.nodes} nodes, ${size.pods} pods, ${size.budgets} disruption budgets\n`);
console.log(row('', 'wall s', 'CPU s', 'peak MiB'));
const total = startClock();
let endStage = (): unknown => undefined;
const beginStage = (name: string) => {
  endStage();
  const stop = startClock();
  endStage = () => stop(name);
};

const report = await planUpgrade(drivers, SPEC, { takeOver: false, onProgress: beginStage });
beginStage('rendering text');
const text = planLines(report, SPEC, connection.server, 120).map((line) => paint(line, false));
beginStage('rendering JSON');
const json = toJson(planDocument(report, SPEC));
endStage();
const { wallSeconds, rssMiB } = total('in all');

child.send('report');
printServed(await nextMessage<Served>(child));
connection.close();
child.disconnect();
console.log(`${text.length} lines of text, ${(json.length / 1e6).toFixed(1)} MB of JSON`);
requireWholePlan(report);

const isMet = wallSeconds < TARGET.wallSeconds && rssMiB < TARGET.rssMiB;
console.log(
  `\nThe target of ${TARGET.wallSeconds} s and ${TARGET.rssMiB} MiB is ${isMet ? 'met' : 'missed'}.`,
);
process.exitCode = isMet ? 0 : 1;

function readSize(): Size {
  const { values } = parseArgs({
    options: {
      nodes: { type: 'string', default: '5000' },
      pods: { type: 'string', default: '150000' },
      budgets: { type: 'string', default: '500' },
    },
  });
  const read = (name: keyof Size, least: number) => {
    const number = Number(values[name]);
    if (Number.isInteger(number) && number >= least) return number;
    throw new Error(`--${name} takes a whole number of at least ${least}`);
  };
  return { nodes: read('nodes', CONTROL_PLANES + 1), pods: read('pods', 0), budgets: read('budgets', 0) };
}

async function nextMessage<Message>(from: ChildProcess): Promise<Message> {
  const [message] = await once(from, 'message', { signal: AbortSignal.timeout(60_000) });
  return message;
}

function connect({ server, cert }: Listening): KubernetesConnection {
  const folder = mkdtempSync(join(tmpdir(), 'belay-bench-'));
  const kubeconfig = join(folder, 'config');
  const content = {
    'current-context': 'bench',
    clusters: [{ name: 'bench', cluster: { server, 'certificate-authority-data': base64(cert) } }],
    users: [{ name: 'bench', user: { token: 'bench' } }],
    contexts: [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }],
  };
  try {
    writeFileSync(kubeconfig, JSON.stringify(content));
    return connectKubernetes({ kubeconfig });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The peak is the whole process's so far, with the simulator and tsx in it. */
function startClock(): (name: string) => typeof TARGET {
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  return (name) => {
    const { user, system } = process.cpuUsage(startCpu);
    const wallSeconds = (performance.now() - startMs) / 1000;
    const rssMiB = process.resourceUsage().maxRSS / 1024;
    console.log(row(name, wallSeconds.toFixed(1), ((user + system) / 1e6).toFixed(1), rssMiB.toFixed(0)));
    return { wallSeconds, rssMiB };
  };
}

function row(name: string, ...cells: (string | number)[]): string {
  return name.padEnd(26) + cells.map((cell) => String(cell).padStart(10)).join('');
}

function printServed({ lists, cpuSeconds }: Served): void {
  console.log(`\n${row('', 'listed', 'pages', 'KB each')}`);
  for (const [resource, { times, pages, items, bytes }] of Object.entries(lists)) {
    console.log(row(resource, times, pages, (bytes / Math.max(items, 1) / 1000).toFixed(1)));
  }
  console.log(`\nThe API server took ${cpuSeconds.toFixed(1)} s of CPU, mostly while belay was reading.`);
}

/** A plan that was cut short would be quick for the wrong reason. */
function requireWholePlan(report: PlanReport): void {
  const { findings, plan } = report;
  const visits = visitsOf(plan).length;
  const kinds = [...groupedBy(findings, ({ id }) => id)].map(([id, same]) => `${same.length} ${id}`);
  console.log(`${visits} visits; findings: ${kinds.join(', ') || 'none'}`);
  if (visits < size.nodes || hasBlockers(report) || findings.some(({ id }) => id === 'check-not-run')) {
    throw new Error(`the plan is not whole: ${JSON.stringify(findings.slice(0, 3))}`);
  }
}
