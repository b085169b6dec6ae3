/** The steps that run while the node is still in service. */
import type { StartingPoint } from '../../activities/visit/baseline.ts';
import type { NodeVisit } from './node-visit.ts';

export async function stage(node: NodeVisit): Promise<void> {
  node.staged = await node.control.unless(['abort'], () =>
    node.begin('stage', 'Fetch, verify and try the new files').stage(node.assignment),
  );
}

export async function awaitPackageLock(node: NodeVisit): Promise<void> {
  await node.begin('packages', 'Wait until the package manager is free').awaitPackageLock(node.assignment);
}

export async function takeBaseline(node: NodeVisit): Promise<StartingPoint> {
  const start = await node
    .begin('baseline', "Record the baseline and back up the node's files")
    .takeBaseline(node.assignment);
  if (start.halfDone) node.noteChange();
  if (start.bearsOurCordon) node.display.noteCordon(true);
  node.display.journal.before ??= start.versions;
  return start;
}
