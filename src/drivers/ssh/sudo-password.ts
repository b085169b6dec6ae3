import type { Writable } from 'node:stream';
import pLimit from 'p-limit';
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { labelOf } from './labels.ts';

/** For sudo's -p. It prints `%%` as `%`, so a shell that traces the command line does not seem to prompt. */
export const PROMPT_FORMAT = 'belay%%password';
const PROMPT = PROMPT_FORMAT.replace('%%', '%');

/** One run's exchange with sudo. Its methods throw if sudo has refused. */
export interface SudoDialogue {
  /** Takes all that sudo has printed so far. The password is sent once, and only if asked for. */
  hear(printed: string): void;
  end(outcome: { programStarted: boolean; seen: string[] }): void;
}

/** The one password for sudo on every node. A few wrong tries lock an account, so a refusal is final. */
export class SudoPassword {
  readonly #text: string;
  readonly #oneAtATime = pLimit(1);
  readonly #refusals = new Map<string, BelayError>();
  #isProved = false;

  constructor(text: string) {
    this.#text = text;
  }

  /** Tries nodes one by one until one accepts the password, and stops at a refusal: they may share the account. */
  async tryOn(route: Route, useSudo: () => Promise<unknown>): Promise<void> {
    const attempt = async (): Promise<void> => {
      const [first] = this.#refusals.values();
      const refusal = this.#isProved ? this.#refusals.get(labelOf(route)) : first;
      if (refusal) throw refusal;
      await useSudo();
    };
    await (this.#isProved ? attempt() : this.#oneAtATime(attempt));
  }

  dialogueOn(route: Route, input: Writable): SudoDialogue {
    let isSent = false;
    return {
      hear: (printed) => {
        const prompts = printed.split(PROMPT).length - 1;
        if (prompts > 1) throw this.#refusedBy(route);
        if (prompts === 1 && !isSent) input.write(`${this.#text}\n`);
        isSent ||= prompts === 1;
      },
      end: ({ programStarted, seen }) => {
        if (!isSent) return;
        // Under passwd_tries=1 there is no second prompt.
        if (!programStarted) throw this.#refusedBy(route, seen);
        this.#isProved = true;
      },
    };
  }

  #refusedBy(route: Route, printed: string[] = []): BelayError {
    const refusal = new BelayError('denied', `sudo refused ${labelOf(route)} with the password given`, {
      id: 'sudo-password-wrong',
      seen: printed
        .map((line) => line.replace(PROMPT, ''))
        .filter((line) => line && !line.includes(this.#text)),
      remedy: 'correct the password, and run the command or belay resume again; belay does not try it twice',
    });
    this.#refusals.set(labelOf(route), refusal);
    return refusal;
  }
}
