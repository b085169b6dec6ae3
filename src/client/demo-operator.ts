/** Plays the operator's part in a demo. */
import { halts } from '../domain/rollout/rollout.ts';
import { pause } from '../worker/local/wait.ts';
import type { Simulation } from '../worker/simulation.ts';
import { failureLines } from './render/failure.ts';
import type { Screen } from './render/screen.ts';
import { changeLines } from './render/status.ts';
import { labelled } from './render/text.ts';
import type { UpgradeReader } from './upgrades/reader.ts';
import { deliver } from './upgrades/send-command.ts';
import type { UpgradeView } from './upgrades/view.ts';

/** Gives the viewer time to read a failure before the demo goes on. */
const READING_TIME_MS = 3000;

/** Acts as the operator before the last stage of a rotation. */
export async function confirmStage(
  reader: UpgradeReader,
  view: UpgradeView,
  interruption: AbortSignal,
  screen: Screen,
): Promise<boolean> {
  if (view.status.state !== 'paused' || !view.rollout.changes?.asks) return false;
  screen.print([...(screen.live ? [] : [[]]), ...changeLines(view, screen.width), []]);
  if (screen.live) await pause(READING_TIME_MS, interruption);
  if (interruption.aborted) return false;
  screen.print([...labelled('demo', ['The demo now does what belay resume does.'], screen.width), []]);
  await deliver(reader, { verb: 'resume' });
  return true;
}

/** Acts as the operator. False if there is nothing to fix, since a retry would only fail again. */
export async function fixAndRetry(
  reader: UpgradeReader,
  view: UpgradeView,
  simulation: Simulation,
  interruption: AbortSignal,
  screen: Screen,
): Promise<boolean> {
  screen.print([...(screen.live ? [] : [[]]), ...failureLines(view, screen.width), []]);
  if (screen.live) await pause(READING_TIME_MS, interruption);
  if (interruption.aborted) return false;

  // Someone at another terminal may have answered the halt meanwhile.
  const { status } = await reader.read();
  let goesOn = status.state !== 'halted';
  for (const node of goesOn ? [] : status.nodes.filter(({ state }) => halts(state))) {
    const fixed = simulation.clearFaults(node.name);
    const wasAskedFor = node.outcome?.result === 'rolled-back' && !node.outcome.failure;
    if (fixed === undefined && !wasAskedFor) continue;
    const retry = `The demo now does what belay retry ${node.name} does.`;
    screen.print([...labelled('demo', [...(fixed ? [fixed] : []), retry], screen.width), []]);
    await deliver(reader, { verb: 'retry', node: node.name });
    goesOn = true;
  }
  return goesOn;
}
