import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { run } from './command.ts';
import { step } from './progress.ts';

/** Each Debian package that the host needs, with a program or file that shows it is there. */
const PACKAGES = {
  debootstrap: 'debootstrap',
  'debian-archive-keyring': '/usr/share/keyrings/debian-archive-keyring.gpg',
  gcc: 'gcc',
  'libc6-dev': '/usr/include/signal.h',
  iproute2: 'ip',
  'openssh-client': 'ssh-keygen',
};

export const VM_PACKAGES = { 'qemu-system-x86': 'qemu-system-x86_64', e2fsprogs: 'mke2fs', fdisk: 'sfdisk' };

export function requireSuitableHost(): void {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Error('The lab needs Linux on x86-64: its nodes run on this kernel.');
  }
  if (process.getuid?.() !== 0) {
    throw new Error('The lab needs root, to create namespaces and cgroups. Run it again with sudo.');
  }
}

export function requireMicromamba(): void {
  if (isInstalled('micromamba')) return;
  throw new Error('The lab installs Kubernetes from conda-forge with micromamba. Put micromamba on PATH.');
}

export async function installHostPackages(packages: Record<string, string> = PACKAGES): Promise<void> {
  const missing = Object.entries(packages).flatMap(([name, proof]) => (isInstalled(proof) ? [] : [name]));
  if (missing.length === 0) return;
  if (!isInstalled('apt-get')) {
    throw new Error(`This host has no apt-get. Install its equivalents of: ${missing.join(', ')}.`);
  }
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, timeoutMs: 600_000 };
  await step(`install ${missing.join(', ')}`, async () => {
    await run(['apt-get', 'update'], options);
    const flags = ['-y', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300'];
    await run(['apt-get', 'install', ...flags, ...missing], options);
  });
}

function isInstalled(programOrPath: string): boolean {
  if (programOrPath.startsWith('/')) return existsSync(programOrPath);
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, programOrPath)));
}
