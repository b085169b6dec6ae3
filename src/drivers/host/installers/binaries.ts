import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Staging } from '../../../domain/drivers/host.ts';
import { versionIn } from '../../../domain/version.ts';
import type { ShellCall } from '../functions.ts';
import type { Remote } from '../remote.ts';
import { flag, lines, text } from '../shapes.ts';

const STAGED = z.object({ path: text, sha256: text.optional() });

/** Nothing has changed yet when staging fails, so the node is blocked and has not failed. */
const BLOCKS = { failsAs: 'blocked' } as const;

export function staging(remote: Remote): Staging {
  return {
    async place(piece, artifact) {
      const staged = await remote.ask(['inspect_staged', piece], STAGED, BLOCKS);
      if (staged.sha256 === artifact.sha256) return;
      // An attempt that has timed out may still be writing its own file.
      const upload = `${staged.path}.${randomUUID()}`;
      if (artifact.url) {
        const download: ShellCall = ['download_staged', piece, upload, artifact.url, artifact.sha256];
        if ((await remote.ask(download, z.object({ downloaded: flag }), BLOCKS)).downloaded) return;
      }
      await remote.upload(artifact.path, upload);
      await remote.call(['accept_upload', piece, upload, artifact.sha256], BLOCKS);
    },
    async versionOf(program) {
      return versionIn(
        (await remote.ask(['staged_version', program], z.object({ version: text }), BLOCKS)).version,
      );
    },
    async images({ imageConfig }, version) {
      const config = JSON.stringify({ ...imageConfig, kubernetesVersion: `v${version}` });
      const { image } = await remote.ask(['kubeadm_images', config], z.object({ image: lines }), BLOCKS);
      return image.map((name) => ({
        component: name.split('/').at(-1)?.split(/[:@]/)[0] ?? name,
        image: name,
      }));
    },
  };
}
