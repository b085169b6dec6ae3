import { createHash } from 'node:crypto';

import { BelayError } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import { type Api, KUBE_SYSTEM } from './api.ts';
import { metadataOf } from './metadata.ts';

/** What kubeadm, Kubespray, RKE1, other installers and a pod's service account call every cluster. */
const STOCK_NAMES = ['kubernetes', 'cluster.local', 'local', 'default', 'default-cluster', 'in-cluster'];

/** A default name gets a suffix from the cluster's UID, so that it is unique and the same from any kubeconfig. */
export function identityOf(uid: string, kubeconfigName: string): ClusterIdentity {
  if (!STOCK_NAMES.includes(kubeconfigName)) return { uid, name: kubeconfigName };
  return { uid, name: `${kubeconfigName}-${createHash('sha256').update(uid).digest('hex').slice(0, 6)}` };
}

export async function readClusterUid(api: Api): Promise<string> {
  const namespace = await api.call('identify the cluster', ({ core }) =>
    core.readNamespace({ name: KUBE_SYSTEM }),
  );
  return metadataOf(namespace).uid;
}

/** Checks the cluster's UID before each request until it matches once. A kubeconfig may change during an upgrade. */
export function pinnedTo(pinnedUid: string | undefined, server: string): (api: Api) => Promise<void> {
  let passed = false;
  return async (api) => {
    if (passed || pinnedUid === undefined) return;
    const uid = await readClusterUid(api);
    if (uid !== pinnedUid) {
      const message = `${server} is another cluster: its kube-system has the UID ${uid}, not ${pinnedUid}`;
      const remedy = 'Give the --kubeconfig and --context of the cluster that this operation began on.';
      throw new BelayError('denied', message, { id: 'api-denied', remedy });
    }
    passed = true;
  };
}
