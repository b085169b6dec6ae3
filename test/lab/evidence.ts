import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt, type Outcome } from './command.ts';
import { paths } from './layout.ts';
import type { LabNode } from './node.ts';
import { asOperator, operatorEnv } from './operator.ts';

const FROM_CLUSTER = {
  'nodes.yaml': 'get nodes -o yaml',
  'pods.txt': 'get pods --all-namespaces -o wide',
  'pods.yaml': 'get pods --all-namespaces -o yaml',
  'events.txt': 'get events --all-namespaces --sort-by=.metadata.creationTimestamp',
};

const FROM_NODE = {
  'journal.txt': 'journalctl --no-pager --output=short-iso-precise',
  'processes.txt': 'ps -eww --forest -o pid,stat,lstart,args',
  'pod-logs.txt': 'find /var/log/pods -name "*.log" -exec tail --verbose --lines=300 {} +',
};

const FROM_IMMUTABLE = { 'logs.txt': 'tail -n 300 /var/log/*.log', 'processes.txt': 'ps' };

const ABOUT_RUNTIME = {
  containerd:
    'systemctl status --lines=0 containerd || true; tail --verbose --lines=+1 /etc/containerd/*.toml',
  docker:
    'docker ps --all; for name in $(docker ps --all --format {{.Names}}); do echo "== $name"; docker logs --tail 100 $name 2>&1; done',
  crio: 'systemctl status --lines=0 crio || true; tail --verbose --lines=+1 /etc/crio/crio.conf.d/*',
};

/** Saves what can be had. A source that is broken leaves its error in place of its answer. */
export async function saveEvidence(name: string, nodes: LabNode[]): Promise<string> {
  const stamp = new Date().toISOString().replace(/\.\d+|:/g, '');
  const folder = join(paths.evidence, `${stamp}-${name.replace(/[^\w.-]+/g, '-').slice(0, 100)}`);
  await mkdir(folder, { recursive: true });
  const save = async (file: string, text: Promise<string>) =>
    writeFile(join(folder, file), await text.catch(String));
  const both = ({ stdout, stderr }: Outcome) => stdout + stderr;
  const timeoutMs = 20_000;

  await Promise.all([
    ...Object.entries(FROM_CLUSTER).map(([file, args]) => {
      const kubectl = asOperator(['kubectl', ...args.split(' ')]);
      return save(file, attempt(kubectl, { env: operatorEnv(), timeoutMs }).then(both));
    }),
    ...nodes.flatMap((node) => [
      save(`${node.name}-console.txt`, readFile(node.consoleLog, 'utf8')),
      ...Object.entries(
        node.isImmutable
          ? FROM_IMMUTABLE
          : { ...FROM_NODE, 'runtime.txt': ABOUT_RUNTIME[node.runtimeService] },
      ).map(([file, script]) =>
        save(
          `${node.name}-${file}`,
          node.attempt(script, { timeoutMs: node.patience.timeoutMs / 3 }).then(both),
        ),
      ),
    ]),
  ]);
  return folder;
}
