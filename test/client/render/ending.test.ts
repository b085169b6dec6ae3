import { expect, it } from 'vitest';
import { afterEnd } from '../../../src/client/render/ending.ts';
import { conclusionLines } from '../../../src/client/render/status.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { NOW_MS, planOf, textOf, viewOf } from '../views.ts';

it.each([
  ['run', ', with --limit w2,w3.'],
  ['reboot', ', with --limit w2,w3.'],
  ['patch', '.'],
])('after an aborted %s, advises a command that leaves the finished nodes alone', (purpose, flags) => {
  const view = viewOf({ done: 2, rollout: { stage: 'ended' } });
  const ended = { ...view, open: false, spec: DEFAULT_SPEC, header: { ...view.header, purpose, access: {} } };
  expect(afterEnd(ended)).toEqual([
    `To visit the nodes that are left: run the command that began it again${flags}`,
  ]);
});

it('counts no nodes when an upgrade of addons alone is aborted', () => {
  const view = viewOf({ plan: { ...planOf(0), phases: [] }, rollout: { stage: 'ended', aborted: true } });
  expect(textOf(conclusionLines(view, 120, NOW_MS))).toContain(
    'The upgrade was aborted: its plan changed no node',
  );
});
