import { expect, it } from 'vitest';
import { applyFleetCommand, fleetCommandFrom, fleetRefusalOf } from '../../../src/domain/fleet/commands.ts';
import { newProgress, setState } from '../../../src/domain/fleet/progress.ts';
import { mayStart, nextFleetMove } from '../../../src/domain/fleet/schedule.ts';
import { fleetStatusOf } from '../../../src/domain/fleet/status.ts';

function fleetAt(states: string[], more = {}) {
  const stages = [
    { name: 'first', width: 2, soakMs: 10 },
    { name: 'second', width: 1, approval: true },
  ];
  const members = ['a', 'b', 'c'].map((name) => ({
    cluster: { name },
    stage: name === 'c' ? 1 : 0,
    work: {},
  }));
  const fleet = { purpose: 'upgrade', stages, members };
  return { fleet, progress: { ...newProgress(fleet, 0), states, ...more } };
}

it.each([
  ['pause', { cluster: 'a' }, ['running'], 'the fleet has no cluster or stage named {"cluster":"a"}'],
  ['abort', ['a'], ['running'], 'the fleet has no cluster or stage named ["a"]'],
  ['abort', '', ['running'], 'the fleet has no cluster or stage named '],
  ['skip', undefined, [], 'skip needs a cluster or a stage'],
  ['skip', 'a', ['halted'], 'a is halted, and its upgrade is open: abort that cluster first'],
  ['retry', 'a', ['done'], 'a is done'],
  ['abort', 'a', ['waiting'], 'a is waiting, and has no open upgrade'],
  ['commit', undefined, ['done', 'running'], 'the stage is not soaking'],
  ['approve', 'first', ['unconfirmed', 'unconfirmed'], 'the stage first is not waiting for that'],
  ['skip', 'first', ['done', 'blocked'], undefined],
  ['abort', { by: 'ops' }, ['running'], undefined],
])('answers %s with the data %j', (verb, payload, states, refusal) => {
  const { fleet, progress } = fleetAt(states);
  expect(fleetRefusalOf(fleetCommandFrom(verb, payload), fleet, progress)).toBe(refusal);
});

it("names the fleet's own operation in a refusal", () => {
  const { fleet, progress } = fleetAt(['waiting']);
  const refusal = fleetRefusalOf(fleetCommandFrom('abort', 'a'), { ...fleet, purpose: 'patch' }, progress);
  expect(refusal).toBe('a is waiting, and has no open patch');
});

it.each(['failing', 'halted', 'blocked', 'incomplete', 'aborted', 'failed'])(
  'starts nothing beside a cluster that is %s',
  (state) => {
    const { fleet, progress } = fleetAt([state, 'waiting', 'waiting']);
    expect([nextFleetMove(fleet, progress, 0), mayStart(progress, 1, 0)]).toEqual([{ kind: 'wait' }, false]);
  },
);

it('does not start a cluster whose window has closed while it was planned', () => {
  const { progress } = fleetAt(['planning'], { window: { opensAtMs: 0, closesAtMs: 10 } });
  expect([mayStart(progress, 0, 9), mayStart(progress, 0, 10)]).toEqual([true, false]);
});

it('soaks after clusters that needed nothing, but not after a stage that was skipped', () => {
  const moveAt = (states: string[]) => nextFleetMove(fleetAt(states).fleet, fleetAt(states).progress, 0).kind;
  expect([moveAt(['unchanged', 'skipped']), moveAt(['skipped', 'skipped'])]).toEqual(['soak', 'next-stage']);
});

it('begins the soak anew when a skipped cluster is retried', () => {
  const { fleet, progress } = fleetAt(['done', 'skipped', 'waiting'], { soakUntilMs: 10 });
  applyFleetCommand({ verb: 'retry', name: 'b' }, fleet, progress, 0);
  expect([progress.soakUntilMs, nextFleetMove(fleet, progress, 0)]).toMatchObject([
    undefined,
    { kind: 'turn', index: 1 },
  ]);
});

it('holds a cluster that is paused before its turn, also through a resume of the fleet', () => {
  const { fleet, progress } = fleetAt(['done', 'waiting', 'waiting']);
  const moveAfter = (command: object) => {
    applyFleetCommand(command, fleet, progress, 0);
    return nextFleetMove(fleet, progress, 0).kind;
  };
  const commands = [{ verb: 'pause', name: 'b' }, { verb: 'resume' }, { verb: 'resume', name: 'b' }];
  expect(commands.map(moveAfter)).toEqual(['wait', 'wait', 'turn']);
});

/** Each command as `VERB NAME`. Returns what is passed on to the upgrades. */
function order({ fleet, progress }: ReturnType<typeof fleetAt>, ...commands: string[]) {
  return commands
    .map((words) => words.split(' '))
    .flatMap(([verb, name]) => applyFleetCommand({ verb, name }, fleet, progress, 0).forwards)
    .map(({ verb, index }) => `${verb} ${index}`);
}

it("leaves a skipped cluster skipped in its stage's retry", () => {
  const at = fleetAt(['skipped', 'blocked', 'waiting']);
  order(at, 'retry first');
  expect(at.progress.states).toEqual(['skipped', 'waiting', 'waiting']);
});

it("does not pass the fleet's resume to an upgrade that has paused itself meanwhile", () => {
  const at = fleetAt(['running', 'running', 'waiting']);
  order(at, 'pause');
  [at.progress.notes[0].pause, at.progress.notes[1].pause] = ['own', 'ordered'];
  expect(order(at, 'resume', 'pause', 'resume')).toEqual(['resume 1', 'pause 0', 'pause 1', 'resume 1']);
});

it('starts no cluster from the moment that another is told to abort, and forgets its pause in a retry', () => {
  const at = fleetAt(['running', 'planning', 'waiting']);
  order(at, 'pause a', 'abort a');
  expect(mayStart(at.progress, 1, 0)).toBe(false);
  setState(at.progress, 0, 'aborted');
  order(at, 'retry a');
  expect(nextFleetMove(at.fleet, at.progress, 0)).toMatchObject({ kind: 'turn', index: 0 });
});

it('asks a closed gate again on a resume of its stage', () => {
  const at = fleetAt(['done', 'done', 'waiting'], { closedGate: 'closed' });
  expect(fleetRefusalOf({ verb: 'resume', name: 'first' }, at.fleet, at.progress)).toBeUndefined();
  order(at, 'resume first');
  expect(nextFleetMove(at.fleet, at.progress, 0).kind).toBe('soak');
});

it.each([
  ['unchanged', 'incomplete'],
  ['done', 'done'],
])('ends, after an incomplete upgrade whose retry is %s, as %s', (retried, ending) => {
  const { fleet, progress } = fleetAt(['running', 'done', 'done'], { ended: true });
  for (const state of ['incomplete', 'waiting', retried]) setState(progress, 0, state);
  expect(fleetStatusOf(fleet, progress, 0).state).toBe(ending);
});
