import { z } from 'zod';
import { DISTRIBUTION_LAYOUTS } from '../../domain/distributions/layouts.ts';
import type { HostFacts } from '../../domain/facts/host.ts';
import { PACKAGE_MANAGERS } from '../../domain/facts/packages.ts';
import { PROGRAMS } from '../../domain/facts/programs.ts';
import { RUNTIME_NAMES } from '../../domain/runtime/runtime.ts';
import type { Remote } from './remote.ts';
import { flag, lines, once, text } from './shapes.ts';

const FACTS = z.object({
  machineId: text,
  bootId: text,
  machine: text,
  runtime: once(z.enum([...RUNTIME_NAMES, 'unknown'])),
  installer: once(z.enum(['binaries', ...PACKAGE_MANAGERS, 'container', 'image', 'another package'])),
  supervisor: once(z.enum(['systemd', 'container', 'task', 'unknown'])),
  controlPlane: once(z.enum([...DISTRIBUTION_LAYOUTS, 'unknown'])),
  etcd: once(z.enum(['static-pod', 'host-service', 'container', 'external', 'none'])),
  program: z.array(z.enum(PROGRAMS)).default([]),
  packaged: z.array(z.enum(PROGRAMS)).default([]),
  hasControlPlane: flag,
  isImmutable: flag,
  hasCgroupV2: flag,
  patches: text.optional(),
  missing: lines,
});

const RELEASE_ARCH: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

export async function readFacts(remote: Remote): Promise<HostFacts> {
  const facts = await remote.ask(['facts'], FACTS);
  const {
    machine,
    runtime,
    installer,
    supervisor,
    controlPlane,
    etcd,
    program,
    missing,
    hasCgroupV2,
    ...rest
  } = facts;
  const lacksKubeadm = !program.includes('kubeadm') && installer !== 'container' && installer !== 'image';
  return {
    ...rest,
    arch: RELEASE_ARCH[machine] ?? machine,
    layout: { runtime, installer, supervisor, controlPlane, etcd },
    cgroupVersion: hasCgroupV2 ? 2 : 1,
    programs: PROGRAMS.filter((name) => program.includes(name)),
    missingTools: lacksKubeadm ? [...missing, 'kubeadm'] : missing,
  };
}
