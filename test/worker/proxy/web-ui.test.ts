import { request } from 'undici';
import { expect, it, vi } from 'vitest';
import { Tickets, newTicket } from '../../../src/worker/proxy/tickets.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';
import { ownersUpgrade } from './owner.ts';

async function ask(url: string, headers = {}, body?: object) {
  const answer = await request(url, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
  return { status: answer.statusCode, headers: answer.headers, text: await answer.body.text() };
}

it('the Web UI answers only a browser that has used a link, and only for its own pages', async () => {
  const folder = new StateFolder();
  const owner = await ownersUpgrade({ approval: { drain: 'all' } });
  await owner.serve();
  const { ui } = folder.server();
  const link = owner.temporal.service.uiUrl(owner.id);
  const workflow = `${ui}/api/v1/namespaces/default/workflows/${owner.id}`;
  const statusesFor = (headers: object) =>
    Promise.all(
      [
        ask(ui, headers),
        ask(`${workflow}/history`, headers),
        ask(`${workflow}/signal/pause`, headers, {}),
      ].map(async (answer) => (await answer).status),
    );

  expect(await statusesFor({})).toEqual([401, 401, 401]);
  expect((await ask(`${link}x`)).status).toBe(401);
  const login = await ask(link);
  expect((await ask(link)).text).toContain('belay status');

  const [cookie] = String(login.headers['set-cookie']).split(';');
  const own = { cookie, authorization: `Bearer ${/belayToken = '(\w+)'/.exec(login.text)[1]}` };
  // A browser gives the cookie to any server on 127.0.0.1.
  expect(await statusesFor({ cookie })).toEqual([200, 401, 401]);
  for (const path of ['//api/v1/namespaces', '/%61pi/v1/namespaces', '/api/v1/settings/../namespaces'])
    expect((await ask(ui + path, { cookie })).status).toBe(401);
  expect(await statusesFor({ ...own, origin: 'http://127.0.0.1:1' })).toEqual([403, 403, 403]);
  expect(await statusesFor({ ...own, host: 'rebound.example' })).toEqual([403, 403, 403]);
  expect(await owner.commands()).toEqual([]);

  expect(await statusesFor({ ...own, origin: ui })).toEqual([200, 200, 200]);
  await expect.poll(owner.commands, LONG_POLL).toEqual(['pause']);
  const [start] = JSON.parse((await ask(`${workflow}/history`, own)).text).history.events;
  expect(atob(start.workflowExecutionStartedEventAttributes.input.payloads[0].data)).toContain(
    '"to":"1.34.3"',
  );
});

it("a ticket counts for an hour, with this proxy's key, and not from before its start", () => {
  vi.useFakeTimers();
  const early = newTicket('key');
  vi.advanceTimersByTime(1);
  const tickets = new Tickets('key');
  const [fresh, late] = [newTicket('key'), newTicket('key')];
  const redeemed = [early, newTicket('another key'), ''].map((ticket) => tickets.redeem(ticket, () => 0));
  vi.advanceTimersByTime(3_599_000);
  redeemed.push(tickets.redeem(fresh, () => 0));
  vi.advanceTimersByTime(2_000);
  redeemed.push(tickets.redeem(late, () => 0));
  vi.useRealTimers();
  expect(redeemed).toEqual([false, false, false, true, false]);
});
