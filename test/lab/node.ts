import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, type CommandOptions, type Outcome, requireSuccess } from './command.ts';
import { labId, paths, source } from './layout.ts';
import { startDaemon } from './operator.ts';
import type { NodeSpec } from './shape.ts';
import { waitFor } from './wait.ts';

export type ScriptOptions = Pick<CommandOptions, 'stdin' | 'timeoutMs'>;

/** SIGRTMIN+5, for which Node has no name. */
const SYSTEMD_REBOOT_SIGNAL = 39;
const ENV = ['HOME=/root', 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin'];

/** One machine of the lab. Scripts enter its namespaces directly, so they run even while SSH is cut. */
export class LabNode implements NodeSpec {
  readonly name: string;
  readonly role: NodeSpec['role'];
  readonly address: string;
  readonly podSubnet: string;

  constructor(spec: NodeSpec) {
    this.name = spec.name;
    this.role = spec.role;
    this.address = spec.address;
    this.podSubnet = spec.podSubnet;
  }

  /** Runs a bash script as root with `-e -o pipefail`, and returns its output. Throws if it fails. */
  async run(script: string, options?: ScriptOptions): Promise<string> {
    return requireSuccess(`[${this.name}] ${script}`, await this.attempt(script, options));
  }

  /** Like `run`, but returns the status rather than judging it. */
  async attempt(script: string, options?: ScriptOptions): Promise<Outcome> {
    const namespaces = ['--mount', '--uts', '--ipc', '--net', '--pid', '--cgroup'];
    const shell = ['env', '-i', ...ENV, 'bash', '-e', '-o', 'pipefail', '-c', script];
    return attempt(['nsenter', `--target=${this.initPid()}`, ...namespaces, '--', ...shell], options);
  }

  /** Restarts the machine, cleanly or as by its reset button. Returns once sshd and containerd run again. */
  async reboot({ hard = false } = {}): Promise<void> {
    const before = this.initPid();
    if (hard) writeFileSync(join(paths.node(this.name), 'reset'), '');
    process.kill(before, hard ? 'SIGKILL' : SYSTEMD_REBOOT_SIGNAL);
    await waitFor(`${this.name} to restart`, () => this.initPid() !== before, { timeoutMs: 180_000 });
    await this.waitUntilBooted();
  }

  /** The first boot, which is `Lab.up`'s to call. */
  async powerOn(): Promise<void> {
    const power = source('machine/power.sh');
    startDaemon(['bash', power, paths.node(this.name), `${labId}-${this.name}`, labId], this.consoleLog);
    await this.waitUntilBooted();
  }

  get consoleLog(): string {
    return join(paths.node(this.name), 'console.log');
  }

  private async waitUntilBooted(): Promise<void> {
    await waitFor(`${this.name} to boot (see ${this.consoleLog})`, async () => {
      await this.run('systemctl is-active ssh && systemctl is-active containerd');
      return true;
    });
  }

  private initPid(): number {
    try {
      const pid = Number(readFileSync(join(paths.node(this.name), 'init.pid'), 'utf8'));
      // After a killed run the id may have passed to a process that is not ours.
      if (readFileSync(`/proc/${pid}/cgroup`, 'utf8').includes(`/${labId}-${this.name}`)) return pid;
    } catch {
      // Either file is missing while the node is off.
    }
    throw new Error(`${this.name} is not running.`);
  }
}
