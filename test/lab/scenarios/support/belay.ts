import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import type { upgradeDocument } from '../../../../src/client/render/documents.ts';
import type { ServerRecord } from '../../../../src/worker/embedded/layout.ts';
import { endProcess } from '../../../../src/worker/local/process.ts';
import { findTemporalProgram } from '../../../../src/worker/temporal/program.ts';
import { as } from '../../../support/accounts.ts';
import { requireSuccess } from '../../command.ts';
import { type Lab, type Outcome, waitFor } from '../../lab.ts';
import type { Finding } from '../../../../src/domain/findings/finding.ts';

const MAIN = fileURLToPath(new URL('../../../../dist/client/main.js', import.meta.url));

export type Upgrade = ReturnType<typeof upgradeDocument>;

/** The built command on one operator's machine, with a state folder of its own. */
export class Belay {
  readonly home = mkdtempSync(join(tmpdir(), 'belay-lab-home-'));
  /** Of a service to use in place of the embedded server. */
  temporalAddress?: string;
  /** The flags that name the lab's cluster. A call's own flag replaces the one of its name. */
  target: string[];
  variables: NodeJS.ProcessEnv = {};
  main = MAIN;
  /** For one command. */
  timeoutMs = 25 * 60_000;
  /** Whether plans try the upgrade on a copy, which takes half a minute each time. */
  rehearses = true;
  private cwd?: string;
  private node = [process.execPath];

  private constructor(
    private readonly lab: Lab,
    public temporalProgram: string,
  ) {
    const { kubeconfig, sshKey, knownHosts } = lab;
    this.target = [
      '--kubeconfig',
      kubeconfig,
      '--ssh-user',
      'root',
      '--ssh-key',
      sshKey,
      '--known-hosts',
      knownHosts,
    ];
  }

  /** Temporal's program is found out here, as the operator's machine has no network to install it from. */
  static async on(lab: Lab) {
    return new Belay(lab, await findTemporalProgram());
  }

  /** From now on it runs as that account, with its own copies of the lab's credentials. */
  async handTo(account: string, install: { node: string; main: string; temporal: string }) {
    const { kubeconfig, sshKey, knownHosts } = this.lab;
    for (const path of [kubeconfig, sshKey, knownHosts]) {
      const copy = join(this.home, basename(path));
      copyFileSync(path, copy);
      this.target[this.target.indexOf(path)] = copy;
    }
    requireSuccess('chown', await this.lab.exec('chown', ['-R', account, this.home]));
    this.node = [...as(account), install.node];
    [this.main, this.temporalProgram, this.cwd] = [install.main, install.temporal, this.home];
  }

  run(...args: string[]): Promise<Outcome> {
    const [program, ...words] = [...this.node, this.main, ...args];
    return this.lab.exec(program, words, { env: this.env, cwd: this.cwd, timeoutMs: this.timeoutMs });
  }

  start(...args: string[]) {
    const [program, ...words] = [...this.node, this.main, ...args];
    return this.lab.spawn(program, words, { env: this.env, cwd: this.cwd, stdio: 'ignore' });
  }

  async succeed(...args: string[]) {
    return requireSuccess(`belay ${args.join(' ')}`, await this.run(...args));
  }

  upgrade(...flags: string[]) {
    return this.run('upgrade', '--yes', ...this.forPlan(flags));
  }

  async plan(...flags: string[]) {
    const outcome = await this.run('plan', '-o', 'json', ...this.forPlan(flags));
    const { findings } = JSON.parse(outcome.stdout) as { findings: Finding[] };
    return { ...outcome, findings, blockers: findings.filter(({ severity }) => severity === 'blocker') };
  }

  /** `found` holds `NODE ID` for each finding. */
  async doctor(...flags: string[]) {
    const outcome = await this.run('doctor', '-o', 'json', ...this.withTarget(flags));
    const { findings } = JSON.parse(outcome.stdout) as { findings: Finding[] };
    return { ...outcome, found: findings.map(({ node, id }) => `${node} ${id}`) };
  }

  fix(...flags: string[]) {
    return this.run('doctor', '--fix', '--yes', ...this.withTarget(flags));
  }

  restore(...flags: string[]) {
    return this.run('restore', ...this.withTarget(flags));
  }

  /** The ids of the failures in a log. */
  async diagnose(log: string) {
    const path = join(this.home, 'pasted.log');
    writeFileSync(path, log);
    const { findings } = JSON.parse((await this.run('diagnose', path, '-o', 'json')).stdout);
    return [...new Set((findings as Finding[]).map(({ id }) => id))];
  }

  /** Writes a belay.yaml, and returns the flags that name it. */
  settings(settings: object) {
    const path = join(this.home, 'belay.yaml');
    writeFileSync(path, stringify(settings));
    return ['--file', path];
  }

  async status() {
    return JSON.parse(await this.succeed('status', '-o', 'json')) as Upgrade;
  }

  async statesOfNodes() {
    return Object.fromEntries((await this.status()).nodes.map(({ name, state }) => [name, state]));
  }

  until(what: string, holds: (upgrade: Upgrade) => unknown, timeoutMs = 6 * 60_000) {
    const look = async () => {
      const upgrade = await this.status();
      return holds(upgrade) ? upgrade : undefined;
    };
    return waitFor(what, look, { timeoutMs, intervalMs: 1500 }) as Promise<Upgrade>;
  }

  /** Temporal's own command line, against the embedded server. */
  async temporal(...args: string[]) {
    const login = ['--config-file', join(this.home, 'temporal/login.toml')];
    const outcome = await this.lab.exec(this.temporalProgram, [...args, ...login]);
    return requireSuccess(`temporal ${args.join(' ')}`, outcome);
  }

  /** Every run of every workflow, as Temporal exports it. */
  async histories() {
    const runs = JSON.parse(await this.temporal('workflow', 'list', '--output', 'json')) as {
      execution: { workflowId: string; runId: string };
    }[];
    const histories: string[] = [];
    for (const { execution } of runs) {
      const run = ['--workflow-id', execution.workflowId, '--run-id', execution.runId];
      histories.push(await this.temporal('workflow', 'show', ...run, '--output', 'json'));
    }
    return histories;
  }

  /** The histories, and their payloads out of base64. */
  async historyText() {
    const histories = (await this.histories()).join();
    return [
      histories,
      ...[...histories.matchAll(/"data": ?"([^"]*)"/g)].map(([, data]) => atob(data)),
    ].join();
  }

  get workerPid() {
    const [file] = readdirSync(join(this.home, 'workers'));
    return this.record(`workers/${file}`).pid;
  }

  killWorker() {
    process.kill(this.workerPid, 'SIGKILL');
  }

  killServer() {
    process.kill(this.record('server.json').pid, 'SIGKILL');
  }

  /** The server and its proxy have a network namespace of their own. The other processes end with the lab's. */
  async remove() {
    if (existsSync(join(this.home, 'server.json'))) {
      const server = this.record('server.json');
      for (const each of [server, server.proxy]) {
        if (each) await endProcess(each, 0);
      }
    }
    if (existsSync(this.home)) rmSync(this.home, { recursive: true, maxRetries: 3 });
  }

  private forPlan(flags: string[]) {
    const leavesOut = !this.rehearses && !flags.includes('--plan');
    return [...this.withTarget(flags, '--mirror', this.lab.mirror), ...(leavesOut ? ['--no-rehearsal'] : [])];
  }

  private withTarget(flags: string[], ...more: string[]) {
    const usual = [...this.target, ...more];
    return [...usual.filter((_, at) => !flags.includes(usual[at - (at % 2)])), ...flags];
  }

  private get env() {
    return {
      BELAY_HOME: this.home,
      BELAY_TEMPORAL_CLI: this.temporalProgram,
      TEMPORAL_ADDRESS: this.temporalAddress,
      TEMPORAL_CONFIG_FILE: '/dev/null',
      // So that the ~/.ssh/config of whoever runs the lab has no say.
      HOME: this.home,
      ...this.variables,
    };
  }

  private record(path: string) {
    return JSON.parse(readFileSync(join(this.home, path), 'utf8')) as ServerRecord;
  }
}
