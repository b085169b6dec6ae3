import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cached, entryFor, runInstaller } from '../cache/entry.ts';
import { run } from '../command.ts';
import { type Files, textOf } from '../files.ts';
import { installHostPackages, VM_PACKAGES } from '../host.ts';
import { paths, source } from '../layout.ts';
import type { VmOptions } from '../shape.ts';

/** The lab's own way in, which stays open while a fault cuts port 22. */
export const LAB_SSH_PORT = 2222;

/** The folder of the mirror that has Debian 13's kernel, as an unsigned repository for apt. */
export const KERNEL_UPDATES = 'kernel.example';

/** The nodes' root file system with a kernel, GRUB, SELinux's policy and labels, and fapolicyd. */
export async function vmSystem(debian: string, { cgroupV1 }: VmOptions = {}): Promise<string> {
  await installHostPackages(VM_PACKAGES);
  const recipes = ['cache/debian.sh', 'vm/system.sh'];
  const system = await cached(entryFor('debian-vm', ...recipes), (draft) =>
    runInstaller(['bash', source('vm/system.sh'), debian, draft]),
  );
  if (!cgroupV1) return system;
  const older = await cached(entryFor('debian-vm-older', ...recipes, 'vm/older-kernel.sh'), (draft) =>
    runInstaller(['bash', source('vm/older-kernel.sh'), system, draft]),
  );
  await run(['ln', '-sfn', join(older, 'updates'), join(paths.mirror, KERNEL_UPDATES)]);
  return join(older, 'root');
}

/** Makes `disk.img` in a folder that `prepareDisk` has laid out. */
export async function buildDiskImage(folder: string, system: string, options: VmOptions): Promise<void> {
  const disk = join(folder, 'disk');
  // It works around cgroup v1.
  if (!options.cgroupV1) await rm(join(disk, 'etc/systemd/system/kubepods.slice.d'), { recursive: true });
  const files = { ...bootFiles(options), ...networkFiles(await readFile(join(folder, 'network'), 'utf8')) };
  for (const [path, lines] of Object.entries(files)) {
    await mkdir(dirname(join(disk, path)), { recursive: true });
    await writeFile(join(disk, path), textOf(lines));
  }
  await runInstaller(['bash', source('vm/disk.sh'), system, folder]);
}

function bootFiles({ selinux, cgroupV1 }: VmOptions): Files {
  const kernelArguments = [
    'console=ttyS0 net.ifnames=0 quiet',
    // With random addresses, QEMU would translate the C library again for each process.
    'mitigations=off norandmaps',
    selinux ? 'security=selinux' : 'apparmor=0 selinux=0',
    ...(cgroupV1 ? ['systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1'] : []),
  ].join(' ');
  return {
    'boot/grub/grub.cfg': [
      `linux /vmlinuz root=/dev/vda1 ro ${kernelArguments}`,
      'initrd /initrd.img',
      'boot',
    ],
    // For `update-grub`, should a scenario change the kernel or its arguments.
    'etc/default/grub': [
      'GRUB_TIMEOUT=0',
      'GRUB_TERMINAL=console',
      `GRUB_CMDLINE_LINUX="${kernelArguments}"`,
    ],
    'etc/fstab': ['/dev/vda1 / ext4 defaults 0 1'],
  };
}

function networkFiles(commands: string): Files {
  return {
    'etc/lab-network': [commands],
    'etc/systemd/system/lab-network.service': [
      '[Unit]',
      'Before=network.target kubelet.service',
      'Wants=network.target',
      '[Service]',
      'Type=oneshot',
      'RemainAfterExit=yes',
      'ExecStart=/usr/sbin/ip -batch /etc/lab-network',
      '[Install]',
      'WantedBy=multi-user.target',
    ],
    'etc/modules-load.d/lab.conf': ['virtio_net', 'overlay', 'br_netfilter'],
    'etc/sysctl.d/lab.conf': ['net.ipv4.ip_forward = 1'],
    'etc/ssh/sshd_config.d/lab-ports.conf': ['Port 22', `Port ${LAB_SSH_PORT}`],
  };
}
