import { isOutage } from '../../domain/errors.ts';
import { EXIT } from '../exit.ts';
import type { AccessFlags, OutputFlags } from '../flags.ts';
import { clusterRecordDocument, clusterRecordLines } from '../render/cluster-record.ts';
import { upgradeDocument } from '../render/documents.ts';
import { Output } from '../render/screen.ts';
import { statusLines, TALLEST_BOARD } from '../render/status.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { inFull } from '../upgrades/full-view.ts';
import { NoSuchUpgrade } from '../upgrades/reader.ts';
import type { UpgradeView } from '../upgrades/view.ts';

export async function run(id: string | undefined, flags: OutputFlags & AccessFlags): Promise<number> {
  const output = new Output(flags);
  const namesCluster = (flags.kubeconfig ?? flags.context ?? flags.inventory ?? flags.file) !== undefined;
  if (id === undefined && namesCluster) return showCluster(flags, output);
  try {
    return show(await viewOf(id, flags), output);
  } catch (error) {
    // With no upgrade in Temporal, show the cluster that KUBECONFIG names.
    if (id === undefined && process.env.KUBECONFIG && error instanceof NoSuchUpgrade)
      return showCluster(flags, output);
    throw error;
  }
}

async function showCluster(flags: OutputFlags & AccessFlags, output: Output): Promise<number> {
  // Loaded late, as the drivers are slow to load and most uses of this command need none.
  const { readClusterRecord } = await import('../cluster-record.ts');
  const record = await readClusterRecord(flags, output.progress);
  const view =
    record.lease &&
    (await viewOf(record.lease.upgradeId, flags).catch((error: unknown) => {
      if (error instanceof NoSuchUpgrade || isOutage(error)) return undefined;
      throw error;
    }));
  if (view) return show(view, output);
  output.result(clusterRecordDocument(record), clusterRecordLines(record, output.screen.width, Date.now()));
  return EXIT.done;
}

function viewOf(id: string | undefined, { output }: OutputFlags): Promise<UpgradeView> {
  const mostVisits = output === 'json' ? Infinity : TALLEST_BOARD;
  return withUpgrade({ id, orLatest: true }, async (reader) =>
    inFull(reader.temporal, await reader.read(mostVisits)),
  );
}

function show(view: UpgradeView, output: Output): number {
  output.result(upgradeDocument(view), statusLines(view, output.screen.width, Date.now()));
  return EXIT.done;
}
