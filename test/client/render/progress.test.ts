import { describe, expect, it } from 'vitest';
import { upgradeDocument } from '../../../src/client/render/documents.ts';
import { failureLines } from '../../../src/client/render/failure.ts';
import { Journal } from '../../../src/client/render/journal.ts';
import { frameLines } from '../../../src/client/render/live.ts';
import { toJson } from '../../../src/client/render/screen.ts';
import { conclusionLines } from '../../../src/client/render/status.ts';
import { widthOf } from '../../../src/client/render/text.ts';
import { HUNG_RUNTIME, NOW_MS, planOf, textOf, viewOf } from '../views.ts';

const rolledBack = { result: 'rolled-back', kubeletVersion: '1.33.4', failure: HUNG_RUNTIME } as const;
const unproved = { result: 'failed', left: 'unproved', failure: HUNG_RUNTIME } as const;

describe('the live board', () => {
  it.each([130, 80, 44])('shows the most that %i columns allow', (width) => {
    const frame = frameLines(viewOf({ done: 1, draining: 1 }), { width, height: 24 }, NOW_MS);
    expect(textOf(frame)).toMatchSnapshot();
  });

  it('fits any window at any node count', () => {
    for (const plan of [planOf(1), planOf(30, 'ip-10-0-0-1.eu-central-1.compute.internal-'), planOf(5000)]) {
      for (const contact of ['live', 'no-worker'] as const) {
        const view = viewOf({ plan, done: 1, draining: 20, view: { contact } });
        for (const width of [1, 20, 50, 80, 200]) {
          for (const height of [2, 6, 10, 24, 60]) {
            const frame = frameLines(view, { width, height }, NOW_MS);
            expect(frame.length).toBeLessThan(height);
            expect(Math.max(...frame.map(widthOf))).toBeLessThanOrEqual(width);
          }
        }
      }
    }
  });

  it('shows the whole step of a node that waits for approval', () => {
    const view = viewOf({ done: 1, draining: 1 });
    view.status.state = 'awaiting-approval';
    view.visits.get('w1').progress.step = 'approval';
    expect(textOf(frameLines(view, { width: 130, height: 24 }, NOW_MS))).toMatch(/w1 .*\/10 approval/);
  });

  it('calls a patch a patch, while it runs and once it has ended', () => {
    for (const stage of ['rolling', 'ended'] as const) {
      const view = viewOf({ done: 1, rollout: { stage } });
      view.header.purpose = 'patch';
      const text = textOf(frameLines(view, { width: 130, height: 24 }, NOW_MS));
      expect(text).toMatch(stage === 'ended' ? /w1 .*not patched/ : /the patch goes on/);
    }
  });

  it('keeps failed nodes and those at work in sight, and counts the rest', () => {
    const view = viewOf({ plan: planOf(4999), done: 2500, draining: 2, outcomes: { 7: rolledBack } });
    const text = textOf(frameLines(view, { width: 100, height: 14 }, NOW_MS));
    expect(text).toMatch(/w7 +rolled back[^]*w2500 +4\/10[^]*w2501 +4\/10/);
    expect(text).toContain('and 4995 more: 2497 done, 2498 waiting');
  });
});

describe('a failure', () => {
  it('names the node, the step, the evidence and the way on', () => {
    expect(textOf(failureLines(viewOf({ done: 2, outcomes: { 2: rolledBack } }), 100)))
      .toMatchInlineSnapshot(`
      "w2: start runtime: containerd gave no CRI answer in 1m
        seen    failed to recover state
        done    rolled back to kubelet 1.33.4; w2 is healthy and in service; rollout halted
        next    Look at journalctl -u containerd.
                belay retry w2 | belay skip w2 | belay abort"
    `);
  });

  it('offers only what the upgrade would accept', () => {
    expect(textOf(failureLines(viewOf({ outcomes: { 0: unproved } }), 100))).toContain(
      'belay retry cp1 | belay rollback cp1 | belay abort',
    );
    const aborted = viewOf({ outcomes: { 0: unproved }, rollout: { stage: 'ended', aborted: true } });
    expect(textOf(failureLines(aborted, 100))).not.toContain('belay ');
  });
});

describe('the conclusion', () => {
  it.each([
    [true, 'belay resume'],
    [false, 'belay worker'],
  ])(
    'gives the age of the news and the way on when no worker is alive (embedded: %s)',
    (embedded, command) => {
      const view = viewOf({ view: { contact: 'no-worker', embedded, asOfMs: NOW_MS - 125_000 } });
      expect(textOf(conclusionLines(view, Infinity, NOW_MS))).toMatch(
        new RegExp(`No worker is alive.* 2m 5s ago.*${command}`),
      );
    },
  );

  it('lists what an abort had to leave', () => {
    const view = viewOf({
      done: 1,
      rollout: { stage: 'ended', aborted: true, remains: ['w1 stays cordoned'] },
    });
    expect(textOf(conclusionLines(view, Infinity, NOW_MS))).toMatch(
      /was aborted.*\n +remains w1 stays cordoned/,
    );
  });
});

describe('the journal', () => {
  it('tells each change once', () => {
    const journal = new Journal();
    const news = [
      viewOf({ done: 1, draining: 1 }),
      viewOf({ done: 1, draining: 1 }),
      viewOf({ done: 2, draining: 1 }),
      viewOf({ done: 2, draining: 1, view: { contact: 'no-temporal' } }),
      viewOf({ done: 2, outcomes: { 2: rolledBack } }),
    ].map((view) => journal.news(view, NOW_MS));
    expect(news).toMatchInlineSnapshot(`
      [
        [
          "running: working on w1",
          "w1: 4/10 cordon and drain · waiting for 2 pods",
        ],
        [],
        [
          "w1: upgraded to 1.34.3 and proved",
          "w2: 4/10 cordon and drain · waiting for 2 pods",
        ],
        [
          "Temporal does not answer, so this is how things stood 0s ago. To go on: belay resume",
        ],
        [
          "w2: failed at start runtime: containerd gave no CRI answer in 1m",
          "halted: waiting for a decision on w2",
          "Connected again.",
        ],
      ]
    `);
  });
});

describe("an upgrade's JSON", () => {
  it('keeps its shape', () => {
    const view = viewOf({ done: 1, draining: 1, outcomes: { 2: unproved } });
    expect(toJson(upgradeDocument(view))).toMatchSnapshot();
  });
});
