import { expect, it } from 'vitest';
import { belay } from '../../support/belay.ts';
import { keep, newPage, shows, signal } from '../../support/browser.ts';
import { endpoint } from '../../support/endpoint.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';
import { forbidNamespaces, ownersUpgrade } from './owner.ts';

it.each([true, false])(
  'the printed link logs in, to pause, resume and approve (isolated: %s)',
  async (isolated) => {
    const folder = new StateFolder();
    if (!isolated) forbidNamespaces(folder);
    const owner = await ownersUpgrade({ approval: { drain: 'all' } });
    expect(folder.server().isolated).toBe(isolated);
    await owner.serve();
    await owner.reaches('awaiting-approval');
    const [link] = /http:\S+/.exec(await belay('status', owner.id));

    const page = await newPage();
    await page.goto(link);
    await page.getByText('open the tab User Metadata').waitFor();
    await page.getByRole('tab', { name: 'User Metadata' }).click();
    await shows(page, /awaiting-approval.*cp1/s);
    await keep(page, 'logged-in');

    const otherBrowser = await newPage();
    expect((await otherBrowser.goto(link)).status()).toBe(401);

    // A page from another port of this machine, in the browser that is logged in.
    const foreign = await page.context().newPage();
    await foreign.goto((await endpoint({ status: 200, body: 'a page' })).url);
    const abort = `${folder.server().ui}/api/v1/namespaces/default/workflows/${owner.id}/signal/abort`;
    const [answer] = await Promise.all([
      foreign.waitForResponse(abort),
      foreign.evaluate(
        (url) => void fetch(url, { method: 'POST', body: '{}', credentials: 'include', mode: 'no-cors' }),
        abort,
      ),
    ]);
    expect(answer.status()).toBe(403);
    await foreign.close();

    await signal(page, 'pause');
    await shows(page, 'paused');
    await signal(page, 'resume');
    await signal(page, 'approve', '"cp1"');
    await shows(page, /awaiting-approval.*w1.*1 of 2/s);
    await page.getByRole('button', { name: 'Request Cancellation' }).click();
    await page.locator('dialog[open]').getByRole('button', { name: 'Confirm' }).click();
    await expect.poll(owner.commands, LONG_POLL).toEqual(['pause', 'resume', 'approve', 'abort']);
    await owner.reaches('aborted');
  },
);
