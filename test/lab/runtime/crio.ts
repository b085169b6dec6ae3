import { PAUSE_TAG } from '../cache/supplies.ts';
import { releaseFiles } from '../layout.ts';
import type { LabNode } from '../node.ts';
import { REGISTRY } from '../shape.ts';
import type { CrioChoice } from './choice.ts';

const DROP_INS = '/etc/crio/crio.conf.d';

export async function installCrio(node: LabNode, { version, ociRuntime }: CrioChoice): Promise<void> {
  await installBundle(node, version);
  await node.write({
    [`${DROP_INS}/15-lab.conf`]: [
      '[crio.image]',
      `pause_image = "${REGISTRY}/pause:${PAUSE_TAG}"`,
      '[crio.network]',
      'plugin_dirs = ["/usr/lib/cni"]',
      '[crio.runtime]',
      // A node shares the host's kernel, and must load no profile into it.
      'apparmor_profile = "unconfined"',
    ],
    '/etc/containers/registries.conf.d/lab.conf': [
      '[[registry]]',
      `location = "${REGISTRY}"`,
      'insecure = true',
    ],
  });
  if (ociRuntime === 'built-in') await node.run(`sed -i /^default_runtime/d ${DROP_INS}/10-crio.conf`);
  else if (ociRuntime) await chooseOciRuntime(node, ociRuntime);
}

/** Runs the bundle's own installer, which restarts nothing. */
export async function installBundle(node: LabNode, version: string): Promise<void> {
  await node.withCopyOf(
    releaseFiles.crio(version),
    (archive) => `tar -xzf ${archive}; cd cri-o; bash install; systemctl daemon-reload`,
  );
}

export function chooseOciRuntime(node: LabNode, name: 'runc' | 'crun'): Promise<void> {
  return node.write({
    [`${DROP_INS}/20-oci-runtime.conf`]: ['[crio.runtime]', `default_runtime = "${name}"`],
  });
}
