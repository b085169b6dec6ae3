import { abortable } from '../../abortable.ts';
import type { Offer } from '../identities.ts';
import { lastLines } from '../launch.ts';
import { environmentFor } from './command.ts';
import { type Ending, OwnedProcess } from './owned-process.ts';

/** Starts an ssh-agent for the inline keys and returns its socket, since ssh reads keys only from files and agents. */
export async function startAgent(offer: Offer, signal: AbortSignal): Promise<string> {
  const agent = new OwnedProcess(signal);
  const env = { ...environmentFor(offer), SSH_AUTH_SOCK: agent.socket };
  const { stdout, ended } = agent.start(['ssh-agent', '-D', '-a', agent.socket], { env });
  // ssh-agent prints its variables once it listens.
  const listens = new Promise<undefined>((resolve) => stdout.once('data', () => resolve(undefined)));
  const early = await abortable(signal, Promise.race([listens, ended]));
  if (early) throw failureOf('ssh-agent', early);

  for (const { text } of offer.inlineKeys) {
    const adding = new OwnedProcess(signal).start(['ssh-add', '-'], { env });
    adding.stdin.end(text);
    const ending = await abortable(signal, adding.ended);
    if (ending.status !== 0) throw failureOf('ssh-add', ending);
  }
  return agent.socket;
}

function failureOf(program: string, { printed }: Ending): Error {
  return new Error([`${program} failed`, ...lastLines(printed)].join(': '));
}
