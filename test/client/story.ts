// An upgrade with something for every part of a report.
import { written } from '../config/inventory/support.ts';
import { belay } from '../support/belay.ts';
import { Stage } from '../workflows/harness.ts';

export const MARKUP = '<img src=x onerror=alert(1)> [link](http://a.invalid) | **bold**';

/** Up to its halt: the canary has been approved, and a hook has spoken against w2. */
export async function haltedStory(stage = new Stage({ workers: 3 })) {
  const complaint = written(`error: ${MARKUP}\x1b[2J\n`);
  const script = `[ $BELAY_NODE != w2 ] || ! grep error ${complaint}|| { rm ${complaint}; false; }`;
  const upgrade = await stage.launch({
    approval: { uncordon: 'canaries' },
    hooks: { afterUpgrade: [{ on: 'worker', script }] },
  });
  await upgrade.reaches('awaiting-approval');
  await belay('approve', 'w1', upgrade.id);
  await upgrade.haltsOn('w2');
  return { stage, upgrade };
}
