import { expect, it } from 'vitest';
import { bodyFor, takeNotices } from '../../../src/domain/integrations/notices.ts';
import { applyCommand, commandFromSignal } from '../../../src/domain/rollout/commands.ts';
import { describeOrigin } from '../../../src/domain/rollout/orders.ts';
import { newRollout } from '../../../src/domain/rollout/rollout.ts';

const START = { startedBy: 'ci@runner', startReason: 'CHG-7' };

function steered() {
  const rollout = { ...newRollout(0), stage: 'rolling' as const };
  applyCommand(commandFromSignal('pause', { by: 'ops@desk', reason: '<!channel> outage' }), [], rollout);
  applyCommand(commandFromSignal('skip', { node: 'w1', by: 'refused' }), [], rollout);
  return rollout;
}

it("names the start and the latest accepted order for a node's Events", () => {
  expect(describeOrigin(START, steered(), 'w1')).toBe(
    'started by ci@runner (CHG-7); pause by ops@desk (<!channel> outage)',
  );
});

it('gives a webhook the same, as text for Slack', () => {
  const plan = { cluster: { name: 'c' }, purpose: 'upgrade', from: '1', to: '2' };
  const [notice] = takeNotices('id', plan, [], steered(), 0, START);
  expect(notice).toMatchObject({
    ...START,
    orders: [{ verb: 'pause', by: 'ops@desk', reason: '<!channel> outage' }],
  });
  expect(bodyFor({ format: 'slack' }, notice).text).toContain(
    'started by ci@runner (CHG-7)\npause by ops@desk (&lt;!channel&gt; outage)',
  );
});
