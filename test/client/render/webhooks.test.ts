import { expect, it } from 'vitest';
import { Journal } from '../../../src/client/render/journal.ts';
import { frameLines } from '../../../src/client/render/live.ts';
import { paint } from '../../../src/client/render/text.ts';
import { written } from '../../config/inventory/support.ts';
import { belay } from '../../support/belay.ts';
import { endpoint } from '../../support/endpoint.ts';
import { eventually, Stage } from '../../workflows/harness.ts';
import { NOW_MS, viewOf } from '../views.ts';

const at = ({ url }, events?: string[]) => ({
  url: { file: written(`${url}/s3cret\n`) },
  format: 'json',
  events,
});
const inOneLine = (text: string) => text.replaceAll('\\', '').replace(/\s+/g, ' ');
const failuresIn = async (...args: string[]) =>
  JSON.parse(await belay(...args, '-o', 'json')).webhookFailures;

it('a webhook that refuses shows in watch, status and the report, also for the last notice', async () => {
  const notify = [at(await endpoint()), at(await endpoint({ status: 404 }))];
  const { id } = await new Stage({ workers: 1 }).launch({ notify });
  const message = 'webhook 2: the webhook answers 404';

  const watched = await belay('watch', id);
  for (const text of [watched, await belay('status', id), await belay('report', id)]) {
    expect(inOneLine(text)).toContain(`Notice 1 (started) did not reach a webhook: ${message}`);
    expect(inOneLine(text)).toContain(`Notice 2 (ended) did not reach a webhook: ${message}`);
    expect(text).not.toContain('s3cret');
  }
  for (const command of ['status', 'report']) {
    expect(await failuresIn(command, id)).toMatchObject([
      { notice: 1, event: 'started', stillTrying: false, message },
      { notice: 2, event: 'ended', stillTrying: false, message },
    ]);
  }
}, 180_000);

it('one that is still being tried shows until it is delivered', async () => {
  const hook = await endpoint({ status: 503 });
  const tuning = { notify: [at(hook, ['ended'])], deadlinesMs: { cleanup: 600_000 } };
  const upgrade = await new Stage({ workers: 1 }).launch(tuning);
  await upgrade.ending();
  await eventually(async () =>
    expect(await failuresIn('status', upgrade.id)).toMatchObject([
      { notice: 2, event: 'ended', stillTrying: true, message: 'the webhook answers 503' },
    ]),
  );
  hook.answer.status = 200;
  await eventually(async () => expect(await failuresIn('status', upgrade.id)).toEqual([]));
}, 180_000);

it('a watch shows it while the upgrade runs, and a pipe gets it once', () => {
  const failure = { notice: 1, event: 'started', atMs: NOW_MS, stillTrying: false, message: 'no answer' };
  const words = 'Notice 1 (started) did not reach a webhook: no answer';
  const before = viewOf({ draining: 1 });
  const after = { ...before, webhookFailures: [failure] };
  const frame = frameLines(after, { width: 100, height: 30 }, NOW_MS);
  expect(frame.map((line) => paint(line, false))).toContain(`! ${words}`);
  const journal = new Journal();
  expect([before, after, after].map((view) => journal.news(view, NOW_MS)).slice(1)).toEqual([[words], []]);
});
