// Gives belay every kind of credential that it takes, each one a marker, and searches for them afterwards.
import { randomUUID } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { requireSuccess } from '../../command.ts';
import type { Scenario } from './scenario.ts';
import { requireSudoPassword } from './site.ts';

const LISTENER_PORT = 8099;
const longLinesOf = (pem: string) => pem.split('\n').filter((line) => line.length > 60);

export async function plantMarkers({ lab, belay }: Scenario) {
  const inHome = (name: string) => join(belay.home, name);
  const [passphrase, password, webhook, gateToken] = Array.from(
    { length: 4 },
    () => `marker-${randomUUID()}`,
  );

  await Promise.all(lab.nodes.map((node) => requireSudoPassword(node, password)));
  copyFileSync(lab.sshKey, inHome('key'));
  requireSuccess(
    'ssh-keygen',
    await lab.exec('ssh-keygen', ['-p', '-P', '', '-N', passphrase, '-f', inHome('key')]),
  );

  const kubeconfig = parse(readFileSync(lab.kubeconfig, 'utf8'));
  const { user } = kubeconfig.users[0];
  user.token = await lab.kubectl('create', 'token', 'default');
  writeFileSync(inHome('kubeconfig'), stringify(kubeconfig), { mode: 0o600 });

  const listener = `http://127.0.0.1:${LISTENER_PORT}`;
  const program = join(import.meta.dirname, 'listener.ts');
  lab.spawn(process.execPath, ['--import=tsx', program, String(LISTENER_PORT), inHome('notices')], {
    stdio: 'ignore',
  });
  belay.variables = {
    PASSPHRASE: passphrase,
    PASSWORD: password,
    GATE_TOKEN: gateToken,
    HOOK_URL: `${listener}/${webhook}`,
  };
  belay.target = [
    ...['--kubeconfig', inHome('kubeconfig'), '--known-hosts', lab.knownHosts, '--ssh-user', 'ops'],
    ...['--ssh-key', inHome('key'), '--ssh-passphrase-env', 'PASSPHRASE', '--sudo-password-env', 'PASSWORD'],
    ...belay.settings({
      gates: [{ http: listener, tokenEnv: 'GATE_TOKEN' }],
      notify: [{ urlEnv: 'HOOK_URL' }],
    }),
  ];

  const secrets = [
    passphrase,
    password,
    webhook,
    gateToken,
    user.token.slice(-60),
    user['client-key-data'].slice(100, 160),
  ];
  for (const pem of [
    atob(user['client-key-data']),
    ...[lab.sshKey, inHome('key')].map((path) => readFileSync(path, 'utf8')),
  ])
    secrets.push(...longLinesOf(pem));
  const commandLines = watchProcesses();

  return {
    /** By place, all that belay has written or shown. */
    async gather(): Promise<Record<string, string>> {
      const all = async (texts: Promise<string>[]) => (await Promise.all(texts)).join('\n');
      return {
        histories: await belay.historyText(),
        "the worker's log": readFileSync(inHome('logs/worker.log'), 'utf8'),
        reports: await all(
          ['markdown', 'json', 'html'].map((format) => belay.succeed('report', '-o', format)),
        ),
        'belay logs': await all(lab.nodes.map(({ name }) => belay.succeed('logs', name))),
        notices: readFileSync(inHome('notices'), 'utf8'),
        Events: await lab.kubectl('get', 'events', '--all-namespaces', '-o=yaml'),
        "the nodes' journals": await all(lab.nodes.map((node) => node.run('journalctl'))),
        'process lists': [...commandLines].join('\n'),
      };
    },
    leaksIn: (places: Record<string, string>) =>
      Object.keys(places).filter((place) => secrets.some((secret) => places[place].includes(secret))),
  };
}

/** The host sees the processes of the nodes and of the operator's machine. */
function watchProcesses() {
  const seen = new Set<string>();
  const timer = setInterval(() => {
    for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
      try {
        seen.add(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
      } catch {
        // It has ended meanwhile.
      }
    }
  }, 250);
  onTestFinished(() => clearInterval(timer));
  return seen;
}
