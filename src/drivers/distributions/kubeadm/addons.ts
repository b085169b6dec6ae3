/**
 * Upgrades CoreDNS and kube-proxy in kubeadm's place, which would write their objects afresh. belay asks the old and
 * the new kubeadm for their manifests, and applies only the difference. So the site's edits never lapse.
 */
import { z } from 'zod';
import { conflictError } from '../../../domain/distributions/kubeadm/addon-edits.ts';
import type { AddonUpgrade } from '../../../domain/drivers/addon-upgrade.ts';
import { BelayError } from '../../../domain/errors.ts';
import { isSame } from '../../../domain/facts/differences.ts';
import { mergeThreeWay, type AddonConflict, type Merge } from '../../../domain/facts/merge.ts';
import { parsed, type NodeApi } from '../../host/node-api.ts';
import { documentsIn } from '../../host/preflight/files.ts';
import type { Remote } from '../../host/remote.ts';
import { decoded } from '../../host/shapes.ts';
import { initConfiguration } from './edits.ts';

const OBJECT = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
});
const PODS = z.object({
  items: z.array(z.object({ spec: z.object({ containers: z.array(z.object({ image: z.string() })) }) })),
});
/** Another writer, such as a controller that sets the status, may come between the read and the write. */
const MAX_TRIES = 5;

type KubernetesObject = z.infer<typeof OBJECT>;

/** One object, as the installed and the staged kubeadm would write it. */
interface Change {
  base?: KubernetesObject;
  next: KubernetesObject;
}

export async function addonConflicts(
  remote: Remote,
  api: NodeApi,
  upgrade: AddonUpgrade,
): Promise<AddonConflict[]> {
  const conflicts: AddonConflict[] = [];
  for (const change of await changesOf(remote, upgrade)) {
    const fields = (await mergeWithLive(api, change))?.conflicts ?? [];
    if (fields.length > 0) conflicts.push({ object: nameOf(change.next), version: upgrade.version, fields });
  }
  return conflicts;
}

/** As kubeadm does, it waits for the last API server: kube-proxy may not be newer than any of them. */
export async function upgradeAddons(remote: Remote, api: NodeApi, upgrade: AddonUpgrade): Promise<void> {
  const url = '/api/v1/namespaces/kube-system/pods?labelSelector=component%3Dkube-apiserver';
  const { items } = parsed(PODS, await api.ask({ url }), "the API servers' pods");
  if (new Set(items.map(({ spec }) => spec.containers[0]?.image)).size > 1) return;
  for (const change of await changesOf(remote, upgrade)) await apply(api, change, upgrade);
}

async function apply(api: NodeApi, change: Change, { version, overwrites }: AddonUpgrade): Promise<void> {
  const { base, next } = change;
  for (let tries = 1; ; tries++) {
    const merge = await mergeWithLive(api, change);
    // An object that the site has deleted stays deleted.
    if (merge ? isSame(merge.merged, merge.live) : base) return;
    // The site may have made its edit after the plan.
    if (merge?.conflicts.length && !overwrites)
      throw conflictError({ object: nameOf(next), version, fields: merge.conflicts });
    const response = await api.ask(
      merge
        ? { url: `${folderOf(next)}/${next.metadata.name}`, method: 'PUT', body: merge.merged }
        : { url: folderOf(next), method: 'POST', body: next },
    );
    if (response.status === 409 && tries < MAX_TRIES) continue;
    parsed(OBJECT, response, `a change to ${nameOf(next)}`);
    return;
  }
}

async function mergeWithLive(
  api: NodeApi,
  { base, next }: Change,
): Promise<(Merge & { live: object }) | undefined> {
  const response = await api.ask({ url: `${folderOf(next)}/${next.metadata.name}` });
  if (response.status === 404) return undefined;
  const live = parsed(OBJECT, response, nameOf(next));
  return { live, ...mergeThreeWay(base ?? {}, live, next) };
}

async function changesOf(remote: Remote, upgrade: AddonUpgrade): Promise<Change[]> {
  const [before, after] = await Promise.all([
    // With no patches in the base, one that is new counts as a change.
    manifestsOf(remote, 'installed', { ...upgrade, patches: undefined }, upgrade.from),
    manifestsOf(remote, 'staged', upgrade, upgrade.version),
  ]);
  return after.map((next) => ({ base: before.find((each) => nameOf(each) === nameOf(next)), next }));
}

async function manifestsOf(
  remote: Remote,
  kubeadm: 'installed' | 'staged',
  { cluster, node, patches, addons }: AddonUpgrade,
  version: string,
): Promise<KubernetesObject[]> {
  const names = [...(addons.coreDns ? ['coredns'] : []), ...(addons.kubeProxy ? ['kube-proxy'] : [])];
  const input = await initConfiguration(remote, cluster, node, version, patches);
  const { manifests } = await remote.ask(
    ['addon_manifests', kubeadm, ...names],
    z.object({ manifests: decoded }),
    {
      input,
      what: "printing kubeadm's addons",
    },
  );
  const objects = z.array(OBJECT).safeParse(documentsIn(manifests.trim())).data;
  // Some releases print an empty status.
  if (objects && objects.length >= names.length)
    return objects.map((each) => ({ ...each, status: undefined }));
  throw new BelayError('undecided', `the ${kubeadm} kubeadm prints no valid manifests of its addons`);
}

function folderOf({ apiVersion, kind, metadata: { namespace } }: KubernetesObject): string {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const isNamespaced = namespace !== undefined && !kind.startsWith('Cluster');
  return `${root}${isNamespaced ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase()}s`;
}

function nameOf({ kind, metadata: { namespace, name } }: KubernetesObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
