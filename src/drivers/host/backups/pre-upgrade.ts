import { randomUUID, X509Certificate } from 'node:crypto';
import { z } from 'zod';
import type { PreUpgradeBackups } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import { parseJson } from '../../../domain/json.ts';
import type {
  PreUpgradeBackup,
  RestorePoint,
  Restoring,
} from '../../../domain/operations/restore/restore-point.ts';
import { versionIn } from '../../../domain/version.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { listSandboxes, teardownRequests, type Sandbox } from '../runtimes/teardown.ts';
import { flag, lines, text } from '../shapes.ts';
import { COMPONENTS } from '../static-pods/manifests.ts';
import { BASELINE } from './node.ts';

const PRE_UPGRADE_BACKUP_FORMAT = '1';
const BLOCKS = { failsAs: 'blocked', idleTimeoutMs: 10 * 60_000 } as const;
/** The control plane gets little time to stop, since the restore discards whatever it still writes. */
const STOP_TIMEOUT_MS = 40_000;

const POINT: z.ZodType<RestorePoint> = z.object({
  upgradeId: z.string(),
  cluster: z.object({ uid: z.string(), name: z.string() }),
  takenAtMs: z.number(),
  round: z.int().nonnegative(),
  source: z.string(),
  revision: z.number(),
  keepers: z.array(z.string()),
  members: z.array(
    z.object({ name: z.string(), peerUrls: z.array(z.string()), host: z.string().optional() }),
  ),
});

const TOOLS = z.object({ uploads: text, hasEtcdutl: flag, etcdctl: text.transform(versionIn).optional() });

export function preUpgradeBackups(remote: Remote): PreUpgradeBackups {
  const keptTools = (pointId: string): Promise<z.infer<typeof TOOLS>> =>
    remote.ask(['kept_tools', safeId(pointId)], TOOLS, BLOCKS);

  async function controlPlanePods({ controlPlane }: Restoring): Promise<Sandbox[]> {
    const isComponent = ({ name }: Sandbox['containers'][number]): boolean =>
      COMPONENTS.some((component) => name === `kube-system/${component}`);
    const sandboxes = controlPlane ? await listSandboxes(remote) : [];
    return sandboxes.filter(({ hostNetwork, containers }) => hostNetwork && containers.some(isComponent));
  }
  async function whatToStop(parts: Restoring): Promise<string[]> {
    const names = [parts.controlPlane && 'control-plane', parts.member && 'etcd'].join();
    return [names, ...teardownRequests(await controlPlanePods(parts), STOP_TIMEOUT_MS)];
  }

  return {
    keep: (job, name) => runJob(remote, job, ['keep_origin', job.upgradeId, name]),
    async mark(point) {
      await remote.call(['mark_point', safeId(point.upgradeId), JSON.stringify(point)], {
        failsAs: 'blocked',
      });
    },
    list: async () =>
      (await remote.ask(['list_origins'], z.object({ origin: lines }))).origin.flatMap(backupIn),
    tools: keptTools,
    async keepRestorer(pointId, { path, sha256 }) {
      const upload = `${(await keptTools(pointId)).uploads}/${randomUUID()}`;
      await remote.upload(path, upload);
      await remote.call(['keep_restorer', safeId(pointId), upload, sha256], BLOCKS);
    },
    async seed(restoreId, pointId, path, { name, peerUrls, cluster }) {
      const ids = [safeId(restoreId), safeId(pointId)];
      const { folder, ready } = await remote.ask(
        ['inspect_seed', ...ids],
        z.object({ folder: text, ready: flag }),
        BLOCKS,
      );
      if (ready) return;
      const upload = `${folder}/${randomUUID()}`;
      await remote.upload(path, upload);
      const peers = cluster.flatMap((member) => member.peerUrls.map((url) => `${member.name}=${url}`));
      await remote.call(['seed_member', ...ids, upload, name, peerUrls.join(), peers.join()], BLOCKS);
    },
    adoptKubelet: (job, pointId) => runJob(remote, job, ['adopt_origin', job.upgradeId, safeId(pointId)]),
    async stop(job, parts) {
      const state = await runJob(remote, job, ['stop_for_restore', ...(await whatToStop(parts))]);
      // A controller that kept running would act on its cache from before the restore.
      const [alive] = state.state === 'succeeded' ? await controlPlanePods(parts) : [];
      return alive
        ? { state: 'failed', output: [`error: ${alive.containers[0]?.name ?? ''} still runs`] }
        : state;
    },
    start: async (job, parts) =>
      runJob(remote, job, [
        'start_restored',
        job.upgradeId,
        safeId(parts.pointId),
        ...(await whatToStop(parts)),
      ]),
  };
}

function backupIn(line: string): PreUpgradeBackup[] {
  const [upgradeId = '', format, ...encoded] = line.split(' ');
  if (format !== PRE_UPGRADE_BACKUP_FORMAT) {
    throw new BelayError(
      'undecided',
      `the pre-upgrade backup of ${upgradeId} has the unknown format ${format ?? ''}`,
      {
        remedy: 'use the newer belay that wrote it',
      },
    );
  }
  const [ownName, point = '', baselineText = '', imageLines = '', certificate = ''] = encoded.map((field) =>
    Buffer.from(field, 'base64').toString().trim(),
  );
  const baseline = BASELINE.safeParse(parseJson(baselineText)).data;
  const name = ownName || baseline?.node;
  const images = imageLines.split('\n').map((image) => image.replace(/["'\s]/g, ''));
  const version = images
    .map((image) => versionIn(/kube-apiserver[^/]*:.*/.exec(image)?.[0] ?? ''))
    .find(Boolean);
  if (name === undefined) return [];
  return [
    {
      upgradeId,
      name,
      point: POINT.safeParse(parseJson(point)).data,
      kubeletVersion: baseline?.kubeletVersion,
      controlPlane:
        version === undefined
          ? undefined
          : { version, images, certificateExpiresAtMs: expiryOf(certificate) },
    },
  ];
}

function expiryOf(certificate: string): number | undefined {
  try {
    return Date.parse(new X509Certificate(certificate).validTo);
  } catch {
    return undefined;
  }
}
