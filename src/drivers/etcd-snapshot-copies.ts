import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { EtcdSnapshotCopies } from '../domain/drivers/index.ts';
import { BelayError, messageOf } from '../domain/errors.ts';
import { safeId } from './host/jobs/jobs.ts';

/** Names a snapshot's cluster, since a state folder serves many clusters and outlasts Temporal's histories. */
const CLUSTER_FILE = 'kube-system-uid';

/** `root` has a folder for each upgrade. */
export function snapshotCopiesIn(root: string): EtcdSnapshotCopies {
  return {
    noteCluster: (upgradeId, clusterUid) =>
      explaining('cannot keep the etcd snapshot on the Temporal worker', async () => {
        const folder = join(root, safeId(upgradeId));
        await mkdir(folder, { recursive: true, mode: 0o700 });
        await writeFile(join(folder, CLUSTER_FILE), `${clusterUid}\n`, { flush: true });
      }),

    list: () =>
      explaining('cannot list the etcd snapshots on the Temporal worker', async () => {
        const entries = await readdir(root, { withFileTypes: true }).catch(unlessMissing);
        const folders = (entries ?? []).filter((entry) => entry.isDirectory());
        return Promise.all(
          folders.map(async ({ name }) => {
            const text = await readFile(join(root, name, CLUSTER_FILE), 'utf8').catch(unlessMissing);
            return { upgradeId: name, clusterUid: text?.trim() || undefined };
          }),
        );
      }),

    remove: (upgradeId) =>
      explaining('cannot remove an old etcd snapshot from the Temporal worker', () =>
        rm(join(root, upgradeId), { recursive: true, force: true }),
      ),
  };
}

function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  return undefined;
}

async function explaining<Result>(what: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new BelayError('blocked', `${what}: ${messageOf(error)}`, {
      remedy: 'make room in the state folder, and check that the Temporal worker may write there',
    });
  }
}
