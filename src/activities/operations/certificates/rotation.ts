/** What a rotation does for the whole cluster. */
import type { HostPki, Rotation, Side } from '../../../domain/certificates/pki.ts';
import { otherSide, trustedIn, type RotationStage } from '../../../domain/certificates/rotation.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { NodeRef } from '../../../domain/facts/cluster.ts';
import { listSome } from '../../../domain/format.ts';
import type { Keepers } from '../../../domain/operations/certificates/steps.ts';
import type { UpgradeTask } from '../../../domain/visit/visit.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { ourLease } from '../../rollout/lease.ts';
import { confirmMachine } from '../../visit/identity.ts';

/** Keeps an activity's result small. */
const MAX_HOLDERS = 1000;

export function rotationOn(
  node: NodeRef,
  { clusterCa, rotation }: HostPki,
): { caPath: string; rotation: Rotation } {
  if (clusterCa !== undefined && rotation) return { caPath: clusterCa, rotation };
  throw new BelayError('blocked', `${node.name} no longer has the two CAs of the rotation`, {
    remedy: 'plan again, with --take-over',
  });
}

/** The first node makes the new CA. The others get it encrypted, for a key that only they have. */
export async function createCa(
  attempt: Attempt,
  { upgradeId }: UpgradeTask,
  { keepers }: Keepers,
): Promise<void> {
  const { drivers } = attempt;
  await ourLease(drivers.cluster, upgradeId);
  let source: { caPath: string; rotation: Rotation } | undefined;
  for (const node of keepers) {
    await confirmMachine(drivers, node);
    const { pki, workspace } = drivers.host(node);
    await workspace.claim(upgradeId);
    const { clusterCa, rotation } = await pki.read();
    if (clusterCa !== undefined && !rotation) {
      if (source) {
        const recipient = await pki.rotation.invite(upgradeId);
        await pki.rotation.open(
          upgradeId,
          clusterCa,
          await drivers.host(keepers[0]).pki.rotation.seal(source.caPath, recipient),
        );
      } else await pki.rotation.create(clusterCa);
    }
    const own = rotationOn(node, await pki.read());
    source ??= own;
    if (own.rotation.new.id !== source.rotation.new.id)
      throw new BelayError('blocked', `${node.name} has another new CA than ${keepers[0].name}`, {
        remedy: `remove the folder of ${own.rotation.new.path} on the node whose CA is not in use`,
      });
  }
}

export async function publishCa(
  attempt: Attempt,
  { upgradeId }: UpgradeTask,
  at: Keepers & RotationStage,
): Promise<void> {
  const { cluster } = attempt.drivers;
  await ourLease(cluster, upgradeId);
  const { rotation } = await readRotation(attempt, at.keepers[0]);
  const trusted = trustedIn(at, rotation).map(({ pem }) => pem);
  const dropped = at.stage === 'drop' ? rotation[otherSide(at.to)].pem : undefined;
  await cluster.publishedCa.publish(trusted, dropped);
  await attempt.until('blocked', async () => {
    const behind = await cluster.publishedCa.namespacesBehind(trusted, dropped);
    const message = `the ConfigMap kube-root-ca.crt is not up to date in ${listSome(behind)}`;
    return behind.length > 0 ? { message, remedy: "see the controller manager's log" } : undefined;
  });
}

export async function findCaHolders(
  attempt: Attempt,
  _: UpgradeTask,
  { keepers, to }: Keepers & { to: Side },
): Promise<{ holders: string[]; nodes: string[]; isOwnAccessAffected: boolean }> {
  const { cluster } = attempt.drivers;
  const { rotation } = await readRotation(attempt, keepers[0]);
  const [going, staying] = [rotation[otherSide(to)].pem, rotation[to].pem];
  const inFiles = await Promise.all(
    keepers.map(async (node) =>
      (await attempt.drivers.host(node).pki.rotation.holders(going, staying)).map(
        (path) => `${node.name}:${path}`,
      ),
    ),
  );
  const nodes = await cluster.nodes.list();
  const unvisited = nodes.flatMap(({ name, os }) => (os === 'linux' ? [] : `the ${os} node ${name}`));
  return {
    holders: [...unvisited, ...inFiles.flat(), ...(await cluster.publishedCa.holders(going, staying))].slice(
      0,
      MAX_HOLDERS,
    ),
    nodes: nodes.flatMap(({ name, os }) => (os === 'linux' ? name : [])),
    isOwnAccessAffected: await cluster.publishedCa.isOwnAccessAffected(going, staying),
  };
}

export async function markTrust(
  attempt: Attempt,
  { upgradeId }: UpgradeTask,
  { keepers, isTrusted }: Keepers & { isTrusted: boolean },
): Promise<void> {
  await ourLease(attempt.drivers.cluster, upgradeId);
  for (const node of keepers)
    await attempt.drivers
      .host(node)
      .pki.rotation.markTrusted((await readRotation(attempt, node)).caPath, isTrusted);
}

export async function removeRotation(
  attempt: Attempt,
  { upgradeId }: UpgradeTask,
  { keepers }: Keepers,
): Promise<void> {
  await ourLease(attempt.drivers.cluster, upgradeId);
  for (const node of keepers) {
    const { pki } = attempt.drivers.host(node);
    const { clusterCa } = await pki.read();
    if (clusterCa !== undefined) await pki.rotation.remove(clusterCa);
  }
}

async function readRotation({ drivers }: Attempt, node: NodeRef): Promise<ReturnType<typeof rotationOn>> {
  return rotationOn(node, await drivers.host(node).pki.read());
}
