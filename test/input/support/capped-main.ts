// The process that capped.ts starts.
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { readLog } from '../../../src/client/log-input.ts';
import { printable } from '../../../src/client/render/text.ts';
import { readInventory } from '../../../src/config/inventory/index.ts';
import { readSavedPlan } from '../../../src/config/saved-plan.ts';
import { readSecret } from '../../../src/config/secrets.ts';
import { fromFile } from '../../../src/config/sources.ts';
import { Router } from '../../../src/config/ssh/router.ts';
import { relevantLines } from '../../../src/domain/diagnosis/evidence.ts';
import { LogReader } from '../../../src/domain/diagnosis/index.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { parseWindow } from '../../../src/domain/rollout/windows.ts';
import { versionIn } from '../../../src/domain/version.ts';
import { ArtifactCache } from '../../../src/drivers/artifacts/cache.ts';
import { readChecksum } from '../../../src/drivers/artifacts/checksum-file.ts';
import { certificateIn } from '../../../src/drivers/host/preflight/named-files.ts';
import { startOf } from '../../../src/drivers/host/preflight/unit.ts';
import { integrationsOf } from '../../../src/drivers/integrations/integrations.ts';
import { connectKubernetes } from '../../../src/drivers/kubernetes/connect.ts';
import { loadTarget } from '../../../src/drivers/kubernetes/kubeconfig/load.ts';
import { HostKeys } from '../../../src/drivers/ssh/host-keys.ts';
import { readKeyFile } from '../../../src/drivers/ssh/key-file.ts';
import { findKnownKeys, KnownHostsFile } from '../../../src/drivers/ssh/known-hosts.ts';
import { SshPool } from '../../../src/drivers/ssh/pool.ts';

const NODE = { name: 'w1', address: 'a'.repeat(60), port: 22 };

const textOf = (path: string) => readFileSync(path, 'utf8');

const NEVER = new AbortController().signal;
const integrations = integrationsOf({ readSecret, secrets: [], variables: {} }, NEVER);
const downloadsFrom = (mirror?: string) =>
  new ArtifactCache({ directory: `${tmpdir()}/belay-never-written`, mirror }).artifacts(NEVER);

export const READERS = {
  inventory: (path: string) => readInventory(path),
  'belay.yaml': (path: string) => fromFile(path),
  'saved plan': (path: string) => readSavedPlan(path),
  secret: (file: string) => readSecret({ file }, '--sudo-password'),
  kubeconfig: (kubeconfig: string) => loadTarget({ kubeconfig }),
  ssh_config: (sshConfig: string) => new Router({ sshConfig }).routeTo(NODE),
  '--known-hosts': (path: string) => new HostKeys(path),
  known_hosts: (path: string) => findKnownKeys([new KnownHostsFile(path, textOf(path))], NODE, 'all'),
  'key file': (path: string) => {
    const file = readKeyFile(path);
    if (file.state === 'unusable') throw new BelayError('bad-input', file.reason);
  },
  checksums: (path: string) => readChecksum(readFileSync(path), 'kubelet', path),
  unit: (path: string) =>
    startOf([{ path, content: textOf(path) }], [{ path: `/${NODE.address}`, content: textOf(path) }]),
  certificates: (path: string) => certificateIn(textOf(path), { path, namedBy: '' }),
  version: (path: string) => versionIn(textOf(path)),
  window: (path: string) => parseWindow(textOf(path)),
  evidence: (path: string) => relevantLines(textOf(path).split('\n')),
  terminal: (path: string) => printable(textOf(path)),
  log: async (path: string) => {
    const reader = new LogReader();
    for await (const text of readLog(path)) reader.push(text);
    reader.end();
  },
  'checksum file': (url: string) => downloadsFrom().fetch({ url, checksumUrl: url }),
  'newest release in a mirror': (url: string) => downloadsFrom(url).newestPatch('1.34'),
  API: (kubeconfig: string) => connectKubernetes({ kubeconfig }).cluster(NEVER).nodes.list(),
  'HTTP gate': (url: string) => integrations.get(url, undefined),
  hook: (script: string) => integrations.run({ script, variables: {}, secrets: [], timeoutMs: 60_000 }),
  /** The file holds a route, the known_hosts to check it by, and a script. */
  command: async (path: string) => {
    const { route, knownHostsFile, script } = JSON.parse(textOf(path));
    const pool = new SshPool({ knownHostsFile });
    const options = { signal: NEVER, idleTimeoutMs: 60_000 };
    try {
      await pool.shell(route).run(['sh', '-c', script], options);
    } finally {
      pool.close();
    }
  },
};

process.on('message', async ([reader, path]: [keyof typeof READERS, string]) => {
  try {
    await READERS[reader](path);
    process.send('accepted');
  } catch (error) {
    process.send(error instanceof BelayError ? `refused: ${error.message}` : `threw: ${error}`);
  }
});
