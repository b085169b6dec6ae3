/** The static pods that the runtime runs. The API does not show one whose mirror pod it refuses. */
import { z } from 'zod';
import type { StaticPods } from '../../../domain/drivers/host.ts';
import { callCri } from '../cri/cri.ts';
import { CONTAINER_RUNNING } from '../cri/messages.ts';
import { documentsIn, shownFiles } from '../preflight/files.ts';
import { lookFailed, type Remote } from '../remote.ts';

const MANIFEST = z.object({
  metadata: z.object({ name: z.string(), namespace: z.string().default('default') }),
});

export function staticPodsOn(remote: Remote): StaticPods {
  return {
    async running() {
      // Docker's nodes may serve CRI only inside the kubelet's container.
      if (await remote.hasDocker()) return [];
      const filter = { state: { state: CONTAINER_RUNNING } };
      const [sandboxes, containers] = await Promise.all([
        callCri(remote, 'RuntimeService/ListPodSandbox', {}),
        callCri(remote, 'RuntimeService/ListContainers', { filter }),
      ]);
      if (!sandboxes.response || !containers.response)
        throw lookFailed(`the runtime did not list its pods: ${sandboxes.error ?? containers.error ?? ''}`);
      const fromFiles = sandboxes.response.items.filter(
        ({ annotations }) => annotations['kubernetes.io/config.source'] === 'file',
      );
      return containers.response.containers
        .filter(({ podSandboxId }) => fromFiles.some(({ id }) => id === podSandboxId))
        .map(({ labels, createdAt }) => ({
          pod: `${labels['io.kubernetes.pod.namespace'] ?? ''}/${labels['io.kubernetes.pod.name'] ?? ''}`,
          createdAtMs: createdAt / 1e6,
        }));
    },
    async declared() {
      const { manifest } = await remote.ask(['read_static_pods'], z.object({ manifest: shownFiles }));
      return manifest.flatMap(({ content }) => {
        const { metadata } = MANIFEST.safeParse(documentsIn(content)[0]).data ?? {};
        return metadata ? `${metadata.namespace}/${metadata.name}` : [];
      });
    },
  };
}
