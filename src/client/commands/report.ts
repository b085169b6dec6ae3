import { EXIT } from '../exit.ts';
import type { ReportFlags } from '../flags.ts';
import { Screen, toJson } from '../render/screen.ts';
import { reportDocument } from '../report/document.ts';
import { reportMarkdown } from '../report/markdown.ts';
import { reportPage } from '../report/page.ts';
import { readAccount } from '../report/read.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';

export async function run(id: string | undefined, { output }: ReportFlags): Promise<number> {
  const account = await withUpgrade({ id, orLatest: true }, readAccount);
  if (output === 'markdown') new Screen(process.stdout).print(reportMarkdown(account));
  else process.stdout.write(`${output === 'html' ? reportPage(account) : toJson(reportDocument(account))}\n`);
  return EXIT.done;
}
