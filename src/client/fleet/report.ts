import pLimit from 'p-limit';
import { upgradeIdOf } from '../../domain/fleet/fleet.ts';
import { triesOf } from '../../domain/fleet/progress.ts';
import { EXIT } from '../exit.ts';
import type { ReportFlags } from '../flags.ts';
import { Screen, toJson } from '../render/screen.ts';
import { readAccount } from '../report/read.ts';
import { UpgradeReader } from '../upgrades/reader.ts';
import { unlessMissing, withFleet } from './reader.ts';
import {
  fleetReportDocument,
  fleetReportMarkdown,
  fleetReportPage,
  type FleetAccount,
} from './render/report.ts';

const CLUSTERS_AT_ONCE = 4;

export async function run({ id, output }: ReportFlags & { id?: string }): Promise<number> {
  const account = await withFleet({ id, orLatest: true }, async (reader): Promise<FleetAccount> => {
    const view = await reader.read();
    const upgrades = await pLimit(CLUSTERS_AT_ONCE).map(view.fleet.members, async (member, index) => {
      const ids = Array.from({ length: triesOf(view.progress, index) }, (_, at) =>
        upgradeIdOf(member, at + 1),
      );
      const accounts = ids.map((each) =>
        readAccount(new UpgradeReader(reader.temporal, each)).catch(unlessMissing),
      );
      return (await Promise.all(accounts)).flatMap((each) => each ?? []);
    });
    return { view, upgrades, toMs: view.endedAtMs ?? Date.now() };
  });
  if (output === 'markdown') new Screen(process.stdout).print(fleetReportMarkdown(account));
  else
    process.stdout.write(
      `${output === 'html' ? fleetReportPage(account) : toJson(fleetReportDocument(account))}\n`,
    );
  return EXIT.done;
}
