import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { snapshotCopiesIn } from '../../../src/drivers/etcd-snapshot-copies.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { tempFolder } from '../../drivers/artifacts/fixtures.ts';
import { belay } from '../../support/belay.ts';
import { client, Stage } from '../harness.ts';

/** Its worker keeps a file for each snapshot, in `root`. */
async function keeping(root: string) {
  const stage = new Stage({ workers: 1 });
  const open = simulatedDrivers(stage.site, undefined, snapshotCopiesIn(root));
  const fetchSnapshot = async ({ upgradeId, round }) => plant(root, upgradeId, round);
  await stage.serve((signal) => {
    const drivers = open(signal);
    const host = (node) => ({ ...drivers.host(node), etcd: { ...drivers.host(node).etcd, fetchSnapshot } });
    return { ...drivers, host };
  });
  return stage;
}

function plant(root: string, upgradeId: string, round = 1) {
  const path = join(root, upgradeId, `etcd-${round}.db`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, 'every Secret');
  return path;
}

it('watch, status and the report say where the snapshot is, and what it holds', async () => {
  const root = tempFolder();
  const upgrade = await (await keeping(root)).launch({}, {});
  const watched = await belay('watch', upgrade.id);
  const [name] = readdirSync(join(root, upgrade.id));
  const [path, pathOnNode] = [join(root, upgrade.id, name), `/var/lib/belay/snapshots/${upgrade.id}/${name}`];

  const others = [['status'], ['report'], ['report', '-o', 'html']].map((args) => belay(...args, upgrade.id));
  for (const text of [watched, ...(await Promise.all(others))]) {
    const words = text.replaceAll('\\', '').replace(/\s+/g, ' ');
    for (const part of [path, `on cp1 in ${pathOnNode}`, 'holds every Secret']) expect(words).toContain(part);
  }
  for (const command of ['status', 'report']) {
    expect(JSON.parse(await belay(command, upgrade.id, '-o', 'json')).etcdSnapshots).toEqual([
      {
        path,
        worker: expect.stringContaining(`${process.pid}@`),
        node: 'cp1',
        pathOnNode,
        holdsEverySecret: true,
      },
    ]);
  }
}, 180_000);

it("a successful upgrade removes its cluster's earlier snapshots, and none that is still needed", async () => {
  const root = tempFolder();
  const stage = await keeping(root);
  const { uid } = stage.site;
  /** An upgrade that only Temporal ties to its cluster. No worker takes it up. */
  const known = async (name: string, clusterUid: string, isOpen: boolean) => {
    const workflowId = `${name}-${uid}`;
    const memo = { upgrade: { cluster: { uid: clusterUid } } };
    const handle = await client.workflow.start('earlier', { workflowId, taskQueue: uid, memo });
    if (!isOpen) await handle.terminate();
    plant(root, workflowId);
    return workflowId;
  };
  const noted = async (id: string, clusterUid: string) => {
    plant(root, id);
    await snapshotCopiesIn(root).noteCluster(id, clusterUid);
    return id;
  };
  plant(root, 'of-no-known-cluster');
  const old = [await known('ended', uid, false), await noted('forgotten', uid)];
  const needed = [
    'of-no-known-cluster',
    await noted(await known('open', uid, true), uid),
    await known('other', 'other', false),
    await noted('forgotten-other', 'other'),
  ];
  const kept = () => readdirSync(root).sort();

  const aborted = await stage.start({ approval: { drain: 'all' } });
  await aborted.reaches('awaiting-approval');
  await aborted.signal('abort');
  await aborted.ending();
  expect(kept()).toEqual([...old, ...needed].sort());

  const controlPlane = await stage.start({ limit: ['cp1'] });
  expect(await controlPlane.ending()).toBe('done');
  expect(kept()).toEqual([...needed, controlPlane.id].sort());

  // It takes no snapshot, so a restore still goes back to the one before.
  expect(await (await stage.start()).ending()).toBe('done');
  expect(kept()).toEqual([...needed, controlPlane.id].sort());

  const next = await stage.start({ to: '1.34.4' });
  expect(await next.ending()).toBe('done');
  expect(kept()).toEqual([...needed, next.id].sort());
}, 180_000);
