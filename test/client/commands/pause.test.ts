import { describe, expect, it, vi } from 'vitest';
import { run as pause } from '../../../src/client/commands/pause.ts';
import { describePause } from '../../../src/client/render/pausing.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import type { StepKey } from '../../../src/domain/visit/step-keys.ts';
import { eventually, FROM, Stage, TO } from '../../workflows/harness.ts';
import { viewOf } from '../views.ts';

async function saidByPause(id: string) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await pause(id, { output: 'text' });
    return write.mock.calls.map(([text]) => text).join('');
  } finally {
    write.mockRestore();
  }
}

describe('pause', () => {
  it('says which node stops at its gate and which finishes, and so they do', async () => {
    const stage = new Stage({ workers: 3 });
    const [w2, w3] = [stage.node('w2'), stage.node('w3')];
    w2.heldSteps.add('start-kubelet');
    stage.node('w1').heldSteps.add('start-kubelet');
    const upgrade = await stage.launch({ maxUnavailable: 2 });
    await stage.until('w1 stop-kubelet');
    // It then waits in its first step.
    w3.unreachableUntilMs = Infinity;
    stage.node('w1').heldSteps.clear();
    await stage.until('w2 stop-kubelet');
    await eventually(async () => expect((await upgrade.status()).nodes.at(-1)?.state).toBe('active'));

    expect(await saidByPause(upgrade.id)).toContain(
      'Pausing: w3 will stop before any change; w2 will finish.',
    );
    w2.heldSteps.clear();
    w3.unreachableUntilMs = 0;
    await upgrade.reaches('paused');
    expect([stage.versions, stage.changesOn('w3')]).toEqual([[TO, TO, TO, FROM], []]);
    await upgrade.signal('abort');
    await upgrade.ending();
  });

  const BEFORE: StepKey[] = ['stage', 'packages', 'gate', 'health'];
  it.each<[string, StepKey[], object, object]>([
    ['will stop before any change', [], {}, {}],
    ['will stop before any change', BEFORE.slice(0, 2), {}, {}],
    ['will stop before any change', BEFORE, {}, { uncordon: 'all' }],
    ['will finish', [...BEFORE, 'baseline', 'drain', 'packages'], {}, {}],
    ['will finish', ['stage'], { goal: 'repair' }, {}],
    ['will finish rolling back', ['gate'], { goal: 'rollback' }, {}],
    ['will finish rolling back', [...BEFORE, 'prove'], { isFailing: true }, {}],
    [
      'will be upgraded, and then stay cordoned until approved',
      [...BEFORE, 'drain'],
      {},
      { uncordon: 'all' },
    ],
    [
      'will stay cordoned until approved',
      [...BEFORE, 'approval'],
      { approval: 'wanted' },
      { uncordon: 'all' },
    ],
    ['will finish', [...BEFORE, 'approval', 'prove'], { approval: 'given' }, { uncordon: 'all' }],
  ])('says that a node %s, after the steps %j', (outcome, taken, inFlight, approval) => {
    const view = viewOf({ done: 1, draining: 1, view: { spec: { ...DEFAULT_SPEC, approval } } });
    const steps = taken.map((step) => ({ step, goingBack: false, sinceMs: 0 }));
    view.visits.set('w1', { steps, progress: steps.at(-1) });
    Object.assign(view.rollout.records[1]!.inFlight!, inFlight);
    expect(describePause(view)).toBe(`Pausing: w1 ${outcome}. No new node starts until belay resume.`);
  });
});
