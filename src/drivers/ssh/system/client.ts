import { readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { BelayError, messageOf } from '../../../domain/errors.ts';
import type { Channels, Client, LinkState } from '../client.ts';
import { unreachable } from '../labels.ts';
import { lastLines } from '../launch.ts';
import type { SshLimits } from '../limits.ts';
import { parsePublicKey, type PublicKey } from '../public-key.ts';
import { startAgent } from './agent.ts';
import { type Attempt, environmentFor, KNOWN_HOSTS, masterCommand } from './command.ts';
import { Control } from './control.ts';
import { cannotStart, failureOf } from './failures.ts';
import { OwnedProcess } from './owned-process.ts';

/** One ControlMaster process of the system's ssh. It logs in and encrypts, and belay opens channels through it. */
export class SystemClient implements Client {
  readonly dialsItself: boolean | undefined;
  readonly usesSecurityKey: boolean | undefined;
  /** The host key that the machine showed. Set only after an attempt without `trust`. */
  shownKey: PublicKey | undefined;
  #master: OwnedProcess | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly limits: SshLimits,
  ) {
    this.dialsItself = attempt.route.systemSsh?.dialsItself;
    this.usesSecurityKey = attempt.offer?.hasSecurityKey;
  }

  async logIn(stream: Duplex | undefined, link: LinkState): Promise<Channels> {
    const { route, offer } = this.attempt;
    const loggedIn = new AbortController();
    try {
      const agentSocket =
        offer?.inlineKeys.length && (await startAgent(offer, AbortSignal.any([link.lost, loggedIn.signal])));
      return await this.#logIn(
        agentSocket ? { ...this.attempt, offer: { ...offer, agentSocket } } : this.attempt,
        stream,
        link,
      );
    } catch (error) {
      link.lost.throwIfAborted();
      throw error instanceof BelayError ? error : cannotStart(route, messageOf(error));
    } finally {
      loggedIn.abort();
    }
  }

  awaited(): string | undefined {
    return lastLines(this.#master?.printed ?? '').at(-1);
  }

  async #logIn(attempt: Attempt, stream: Duplex | undefined, link: LinkState): Promise<Channels> {
    const { route, offer } = attempt;
    const master = new OwnedProcess(link.lost);
    this.#master = master;
    const { stdin, stdout, ended } = master.start(masterCommand(attempt, master, this.limits), {
      env: { ...environmentFor(offer), BELAY_SSH_SECOND_STEP: attempt.allowsSecondStep ? 'yes' : undefined },
      cwd: route.systemSsh?.folder,
    });
    let hasSpoken = stream === undefined;
    stream?.pipe(stdin);
    stream?.on('close', () => stdin.end());
    if (stream) stdout.once('data', () => (hasSpoken = true)).pipe(stream, { end: false });

    let isLoggedIn = false;
    const close = (cause: string): void => link.lose(unreachable(route, cause));
    void ended.then((ending) => {
      if (isLoggedIn) close('the connection was closed');
      if (link.lost.aborted) return;
      this.#noteShownKey(master);
      link.lose(failureOf(attempt, ending, hasSpoken));
    });

    // A master listens only once it has logged in.
    await master.socketAppears();
    isLoggedIn = true;
    this.#noteShownKey(master);
    const socket = connect(master.socket);
    socket.on('error', () => undefined).on('close', () => close('the connection was closed'));
    link.lost.addEventListener('abort', () => socket.destroy());
    const control = await Control.over(socket, close);
    // Remove the control socket, since anyone who could open it would get a session on the machine.
    rmSync(master.socket, { force: true });
    return control;
  }

  #noteShownKey({ folder }: OwnedProcess): void {
    if (this.attempt.trust) return;
    this.shownKey = parsePublicKey(readFileSync(join(folder, KNOWN_HOSTS), 'utf8').replace(/^\S+/, ''));
  }
}
