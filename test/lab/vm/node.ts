import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from '../../../src/drivers/ssh/quote.ts';
import { type Argv, attempt, type Outcome, run } from '../command.ts';
import { paths } from '../layout.ts';
import { ENV, LabNode, type ScriptOptions } from '../node.ts';
import { asOperator, startDaemon } from '../operator.ts';
import type { NodeSpec, VmOptions } from '../shape.ts';
import { waitFor } from '../wait.ts';
import { buildDiskImage, LAB_SSH_PORT } from './disk.ts';

const BOOT_ID = 'cat /proc/sys/kernel/random/boot_id';
const SSH_FAILED = 255;

/** A node with its own kernel, under QEMU's software emulation. Scripts reach it by SSH, on a port of the lab's. */
export class VmNode extends LabNode {
  override readonly patience = { timeoutMs: 420_000, intervalMs: 3000 };
  private readonly folder = paths.node(this.name);
  private readonly options: VmOptions;

  constructor(spec: NodeSpec, options: VmOptions) {
    super(spec);
    this.options = options;
  }

  override async attempt(script: string, options?: ScriptOptions): Promise<Outcome> {
    const command = quote(['env', '-i', ...ENV, 'bash', '-e', '-o', 'pipefail', '-c', script]);
    const ssh = this.client('ssh', this.address, command);
    const outcome = await attempt(ssh, { timeoutMs: this.patience.timeoutMs, ...options });
    if (outcome.status === SSH_FAILED) throw new Error(`${this.name} gives no answer. ${outcome.stderr}`);
    return outcome;
  }

  override async withCopyOf(file: string, script: (name: string) => string): Promise<string> {
    const folder = `/var/tmp/lab-${randomUUID()}`;
    await this.run(`mkdir ${folder}`);
    try {
      await run(this.client('scp', file, `${this.address}:${folder}`), this.patience);
      return await this.run(`cd ${folder}; ${script(basename(file))}`);
    } finally {
      await this.run(`rm -r ${folder}`);
    }
  }

  /** `hard` cuts the power, so what the node has not flushed to its disk is lost. */
  override async reboot({ hard = false } = {}): Promise<void> {
    if (hard) {
      await this.cutPower();
      this.startQemu();
    } else {
      const before = await this.run(BOOT_ID);
      await this.run('systemd-run --quiet --on-active 1 --timer-property AccuracySec=100ms systemctl reboot');
      await waitFor(
        `${this.name} to restart`,
        async () => (await this.run(BOOT_ID)) !== before,
        this.patience,
      );
    }
    await this.waitUntilBooted(['ssh', this.runtimeService]);
  }

  buildDisk(system: string): Promise<void> {
    return buildDiskImage(this.folder, system, this.options);
  }

  override async powerOn(): Promise<void> {
    await run(asOperator(['ip', '-batch', '-']), {
      stdin: `tuntap add ${this.name} mode tap\nlink set ${this.name} master lab0 up\n`,
    });
    this.startQemu();
    await this.waitUntilBooted(['ssh']);
  }

  /** What an administrator does once the programs are installed. */
  async harden(): Promise<void> {
    const { swap, selinux, fapolicyd } = this.options;
    await this.run(`systemctl enable --no-reload kubelet ${this.runtimeService}`);
    if (swap) {
      await this.run(`
        fallocate --length 512M /swap; chmod 600 /swap; mkswap /swap
        ${selinux ? 'chcon --type swapfile_t /swap' : ''}
        echo '/swap none swap defaults 0 0' >>/etc/fstab; swapon --all`);
    }
    if (selinux) {
      await this.run(
        `restorecon -RF /usr/local /etc/systemd /etc/containerd; systemctl restart ${this.runtimeService}`,
      );
    }
    if (fapolicyd) {
      await this.run(
        'fapolicyd-cli --file add /usr/local/bin; systemctl enable --no-reload fapolicyd; systemctl start fapolicyd',
      );
    }
  }

  /** It runs in the operator's network namespace, where teardown finds it. */
  private startQemu(): void {
    const mac = readFileSync(join(this.folder, 'mac'), 'utf8').trim();
    // A comma ends a value of QEMU's, unless it is doubled.
    const disk = join(this.folder, 'disk.img').replaceAll(',', ',,');
    const settings = {
      accel: 'tcg',
      cpu: 'Nehalem',
      // With two processors, QEMU 7.2 crashes a kernel that patches its own code.
      smp: '1',
      m: '2048',
      display: 'none',
      serial: 'stdio',
      pidfile: join(this.folder, 'qemu.pid'),
      // The host's cache outlasts QEMU, so it needs no flush.
      drive: `file=${disk},format=raw,if=virtio,cache=unsafe`,
      nic: `tap,ifname=${this.name},script=no,downscript=no,model=virtio-net-pci,mac=${mac}`,
      device: 'virtio-rng-pci',
    };
    const flags = Object.entries(settings).flatMap(([name, value]) => [`-${name}`, value]);
    startDaemon(['qemu-system-x86_64', '-nodefaults', ...flags], this.consoleLog);
  }

  private async cutPower(): Promise<void> {
    const pid = Number(readFileSync(join(this.folder, 'qemu.pid'), 'utf8'));
    // After a killed run the id may have passed to a process that is not ours.
    const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    if (!command.includes(this.folder)) throw new Error(`${this.name} is not running.`);
    process.kill(pid, 'SIGKILL');
    await attempt(this.client('ssh', '-O', 'exit', this.address));
    await waitFor(`${this.name} to free its network link`, async () =>
      (await run(asOperator(['ip', 'link', 'show', this.name]))).includes('NO-CARRIER'),
    );
  }

  /** A login takes seconds here, so all calls share one. */
  private client(program: 'ssh' | 'scp', ...args: string[]): Argv {
    const settings = {
      User: 'root',
      Port: LAB_SSH_PORT,
      IdentitiesOnly: 'yes',
      BatchMode: 'yes',
      HostKeyAlias: this.name,
      UserKnownHostsFile: paths.knownHosts,
      ConnectTimeout: 30,
      ServerAliveInterval: 15,
      ServerAliveCountMax: 8,
      ControlMaster: 'auto',
      ControlPath: join(this.folder, 'ssh'),
      ControlPersist: 'yes',
    };
    const options = Object.entries(settings).flatMap(([name, value]) => ['-o', `${name}=${value}`]);
    return asOperator([program, '-F', 'none', '-i', paths.sshKey, ...options, ...args]);
  }
}
