import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import type { Runtime } from '../../../domain/host.ts';
import { versionIn } from '../../../domain/version.ts';
import { callCri } from '../cri/cri.ts';
import { runJob } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { flag, lines, text } from '../shapes.ts';

const PULL_TIMEOUT_MS = 10 * 60_000;

export function containerd(remote: Remote): Runtime {
  return {
    async inspect() {
      const [{ stale, versionOnDisk }, { response }] = await Promise.all([
        remote.ask(['inspect_runtime'], z.object({ stale: flag, versionOnDisk: text })),
        callCri(remote, 'RuntimeService/Version', {}),
      ]);
      return {
        name: response?.runtimeName ?? 'containerd',
        version: response && (versionIn(response.runtimeVersion) ?? response.runtimeVersion),
        versionOnDisk: versionIn(versionOnDisk),
        stale,
      };
    },
    async sandboxImage() {
      const [image] = (await remote.ask(['sandbox_image'], z.object({ image: lines }))).image;
      if (!image) throw new BelayError('blocked', "containerd's configuration names no sandbox image");
      return image;
    },
    async pull(image) {
      const request = { image: { image } };
      if ((await callCri(remote, 'ImageService/ImageStatus', request)).response?.image) return;
      const { error } = await callCri(remote, 'ImageService/PullImage', request, PULL_TIMEOUT_MS);
      if (error === undefined) return;
      throw new BelayError('blocked', `cannot pull ${image}`, {
        seen: [error],
        remedy: 'put the image into that registry, or load it onto the node',
      });
    },
    refresh: (job, files) => runJob(remote, job, ['refresh_runtime', job.upgradeId, files]),
    recentLog: async () => (await remote.ask(['runtime_log'], z.object({ line: lines }))).line,
  };
}
