import { EXIT } from '../exit.ts';
import type { ReportFlags } from '../flags.ts';
import { Screen, toJson } from '../render/screen.ts';
import { accountOf } from '../report/account.ts';
import { reportDocument } from '../report/document.ts';
import { reportMarkdown } from '../report/markdown.ts';
import { reportPage } from '../report/page.ts';
import { visitsOfUpgrade } from '../upgrades/archive.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { decisionsOf } from '../upgrades/decisions.ts';
import { inFull } from '../upgrades/full-view.ts';

export async function run(id: string | undefined, { output }: ReportFlags): Promise<number> {
  const account = await withUpgrade({ id, orLatest: true }, async (reader) => {
    const view = await inFull(reader.temporal, await reader.read());
    const [visits, decisions] = await Promise.all([
      visitsOfUpgrade(reader.temporal, view.id),
      decisionsOf(reader.temporal, view.id),
    ]);
    return accountOf(view, visits, decisions, Date.now());
  });
  if (output === 'markdown') new Screen(process.stdout).print(reportMarkdown(account));
  else process.stdout.write(`${output === 'html' ? reportPage(account) : toJson(reportDocument(account))}\n`);
  return EXIT.done;
}
