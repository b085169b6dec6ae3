import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { attempt, type CommandOptions, type Outcome, requireSuccess } from './command.ts';
import { type Files, textOf } from './files.ts';
import { labId, paths, source } from './layout.ts';
import { startDaemon } from './operator.ts';
import { type RuntimeChoice, serviceOf } from './runtime/choice.ts';
import type { NodeSpec } from './shape.ts';
import { waitFor } from './wait.ts';

export type ScriptOptions = Pick<CommandOptions, 'stdin' | 'timeoutMs'>;

/** SIGRTMIN+5, for which Node has no name. */
const SYSTEMD_REBOOT_SIGNAL = 39;
export const ENV = ['HOME=/root', 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/bin'];

/** One machine of the lab. Scripts enter its namespaces directly, so they run even while SSH is cut. */
export class LabNode implements NodeSpec {
  readonly name: string;
  readonly role: NodeSpec['role'];
  readonly address: string;
  readonly podSubnet: string;
  /** What the node started on. An upgrade does not change this. */
  readonly runtime: RuntimeChoice;
  readonly runtimeService: ReturnType<typeof serviceOf>;
  /** How long to wait for something that the node does at once, such as starting a pod, and how often to look. */
  readonly patience = { timeoutMs: 60_000, intervalMs: 250 };

  constructor(spec: NodeSpec) {
    this.name = spec.name;
    this.role = spec.role;
    this.address = spec.address;
    this.podSubnet = spec.podSubnet;
    this.runtime = spec.runtime;
    this.runtimeService = serviceOf(spec.runtime);
  }

  /** Runs a bash script as root with `-e -o pipefail`, and returns its output. Throws if it fails. */
  async run(script: string, options?: ScriptOptions): Promise<string> {
    return requireSuccess(`[${this.name}] ${script}`, await this.attempt(script, options));
  }

  /** Like `run`, but returns the status rather than judging it. */
  async attempt(script: string, options?: ScriptOptions): Promise<Outcome> {
    const namespaces = ['--mount', '--uts', '--ipc', '--net', '--pid', '--cgroup'];
    const shell = [
      'env',
      '-i',
      ...ENV,
      this.isImmutable ? 'sh' : 'bash',
      '-e',
      '-o',
      'pipefail',
      '-c',
      script,
    ];
    return attempt(['nsenter', `--target=${this.initPid()}`, ...namespaces, '--', ...shell], options);
  }

  async write(files: Files): Promise<void> {
    for (const [path, lines] of Object.entries(files)) {
      await this.run(`mkdir -p '${dirname(path)}'; cat >'${path}'`, { stdin: textOf(lines) });
    }
  }

  /** Runs a script in a temporary folder of the node's that has a copy of a file of the host's. */
  async withCopyOf(file: string, script: (name: string) => string): Promise<string> {
    const folder = await mkdtemp(join(paths.node(this.name), 'var/tmp/lab-'));
    try {
      await copyFile(file, join(folder, basename(file)));
      return await this.run(`cd /var/tmp/${basename(folder)}; ${script(basename(file))}`);
    } finally {
      await rm(folder, { recursive: true });
    }
  }

  /** Restarts the machine, cleanly or as by its reset button. Returns once sshd and the runtime run again. */
  async reboot({ hard = false } = {}): Promise<void> {
    const before = this.initPid();
    if (hard) writeFileSync(join(paths.node(this.name), 'reset'), '');
    process.kill(before, hard ? 'SIGKILL' : SYSTEMD_REBOOT_SIGNAL);
    await waitFor(`${this.name} to restart`, () => this.initPid() !== before, { timeoutMs: 180_000 });
    if (!this.isImmutable) await this.waitUntilBooted(['ssh', this.runtimeService]);
  }

  /** The first boot, which is `Lab.up`'s to call. */
  async powerOn(): Promise<void> {
    const power = source('machine/power.sh');
    startDaemon(['bash', power, paths.node(this.name), `${labId}-${this.name}`, labId], this.consoleLog);
    await this.waitUntilBooted(['ssh']);
  }

  /** Whether it boots an image with BusyBox, in place of Debian. */
  get isImmutable(): boolean {
    return existsSync(join(paths.node(this.name), 'booted-image'));
  }

  get consoleLog(): string {
    return join(paths.node(this.name), 'console.log');
  }

  protected async waitUntilBooted(services: string[]): Promise<void> {
    const isBooted = async () => {
      await this.run(services.map((service) => `systemctl is-active ${service}`).join(' && '));
      return true;
    };
    await waitFor(`${this.name} to boot (see ${this.consoleLog})`, isBooted, this.patience);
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
