import { expected } from '../../../domain/errors.ts';
import type { Route } from '../../../domain/ssh/route.ts';
import { hasRetryReason, type LoginFailure } from '../client.ts';
import type { HostKeys } from '../host-keys.ts';
import type { HostTrust } from '../host-trust.ts';
import type { Keyring } from '../identities.ts';
import type { SshLimits } from '../limits.ts';
import type { Dial, Link } from '../link.ts';
import { SystemClient } from './client.ts';

/** Logins through the system's ssh. What a machine has turned out to need is tried first the next time. */
export class SystemLogins {
  readonly #aliases = new Map<string, string | undefined>();
  readonly #withSecondStep = new Set<string>();

  constructor(
    private readonly keyring: Keyring,
    private readonly hostKeys: HostKeys,
    private readonly limits: SshLimits,
  ) {}

  logIn(route: Route, dial: Dial): Promise<Link> {
    const id = JSON.stringify(route);
    const offer = this.keyring.withAgentOf(route).offerFor(route);
    const logIn = async (trust: HostTrust): Promise<Link> => {
      const allowsSecondStep = this.#withSecondStep.has(id);
      try {
        return await dial(new SystemClient({ route, trust, offer, allowsSecondStep }, this.limits));
      } catch (error) {
        if (allowsSecondStep || !hasRetryReason(error, 'second step')) throw error;
        this.#withSecondStep.add(id);
        return logIn(trust);
      }
    };
    return this.#underEachTrust(route, dial, logIn);
  }

  checkHostKey(route: Route, dial: Dial): Promise<void> {
    return this.#underEachTrust(route, dial, (trust) =>
      greet(dial, new SystemClient({ route, trust }, this.limits)),
    );
  }

  async #underEachTrust<T>(route: Route, dial: Dial, attempt: (trust: HostTrust) => Promise<T>): Promise<T> {
    const id = JSON.stringify(route);
    const isLastUsed = ({ alias }: HostTrust): number => Number(alias === this.#aliases.get(id));
    const failures: LoginFailure[] = [];
    for (const trust of this.hostKeys.trustsFor(route).sort((a, b) => isLastUsed(b) - isLastUsed(a))) {
      this.#aliases.set(id, trust.alias);
      try {
        return await attempt(trust);
      } catch (error) {
        if (!hasRetryReason(error, 'host key')) throw error;
        failures.push(error);
      }
    }

    // ssh does not print the key, which the error names and `belay host-keys` may add.
    const scan = new SystemClient({ route }, this.limits);
    await greet(dial, scan).catch(expected);
    const problem =
      (scan.shownKey && this.hostKeys.checkFor(route).problemWith(scan.shownKey)) ?? expected(failures[0]);
    problem.details.seen = [...new Set(failures.flatMap(({ details }) => details.seen ?? []))];
    throw problem;
  }
}

/** Checks the host key with a client that offers no credentials. A refused login means that the key was accepted. */
async function greet(dial: Dial, client: SystemClient): Promise<void> {
  try {
    (await dial(client)).close('only its host key was wanted');
  } catch (error) {
    if (!hasRetryReason(error, 'refused', 'second step')) throw error;
  }
}
