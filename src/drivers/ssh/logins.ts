/** Chooses the client for each login: ssh2, or the system's ssh where ssh2 cannot do it. */
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { type Client, hasRetryReason } from './client.ts';
import { type HostKeys, OtherTypeKnown } from './host-keys.ts';
import type { Keyring } from './identities.ts';
import type { SshLimits } from './limits.ts';
import type { Dial, Link } from './link.ts';
import { Ssh2Client } from './ssh2-client.ts';
import { SystemLogins } from './system/logins.ts';

/** Ends a connection that was made only to see the host key. */
const KEY_IS_TRUSTED = new BelayError('unreachable', 'the host key is trusted');

export class Logins {
  readonly #system: SystemLogins;
  /** The routes on which ssh2 has failed. sshd and fail2ban count each failure. */
  readonly #failedWithSsh2 = new Set<string>();

  constructor(
    private readonly keyring: Keyring,
    private readonly hostKeys: HostKeys,
    private readonly limits: SshLimits,
  ) {
    this.#system = new SystemLogins(keyring, hostKeys, limits);
  }

  async logIn(route: Route, dial: Dial): Promise<Link> {
    const withSystem = (): Promise<Link> => this.#system.logIn(route, dial);
    if (route.systemSsh?.neededFor) return withSystem();

    const id = JSON.stringify(route);
    const keyring = this.keyring.withAgentOf(route);
    const identities = keyring.identitiesFor(route);
    const withSsh2 = async (): Promise<Link> => {
      this.#failedWithSsh2.delete(id);
      return askingForKnownType(
        dial,
        () => new Ssh2Client(route, this.hostKeys.checkFor(route), identities, this.limits),
      );
    };

    const isForSystem =
      identities.length === 0 ||
      this.#failedWithSsh2.has(id) ||
      keyring.namesCertificate(route) ||
      this.hostKeys.hasOnlyAuthority(route);
    if (isForSystem) {
      return withSystem().catch((failure: unknown) => {
        const mayDoBetter =
          hasRetryReason(failure, 'client unfit') ||
          (hasRetryReason(failure, 'refused') && identities.length > 0);
        if (!mayDoBetter) throw failure;
        return withSsh2().catch((error: unknown) => throwMoreSpecific(error, failure));
      });
    }
    return withSsh2().catch((error: unknown) => {
      // A named key is the only one offered, so ssh would be refused as well.
      const hasMoreToOffer = hasRetryReason(error, 'refused') && route.namedKey === undefined;
      if (!hasMoreToOffer && !hasRetryReason(error, 'second step') && !this.#isBeyondSsh2(route, error))
        throw error;
      this.#failedWithSsh2.add(id);
      return withSystem().catch((failure: unknown) => throwMoreSpecific(error, failure));
    });
  }

  /** Throws unless the machine shows a trusted key. */
  async checkHostKey(route: Route, dial: Dial): Promise<void> {
    if (route.systemSsh?.neededFor) return this.#system.checkHostKey(route, dial);
    await askingForKnownType(dial, () => {
      const check = this.hostKeys.checkFor(route);
      const problemWith = (key: Buffer): BelayError => check.problemWith(key) ?? KEY_IS_TRUSTED;
      return new Ssh2Client(route, { ...check, problemWith }, [], this.limits);
    }).catch((error: unknown) => {
      if (error === KEY_IS_TRUSTED) return;
      if (!this.#isBeyondSsh2(route, error)) throw error;
      return this.#system
        .checkHostKey(route, dial)
        .catch((failure: unknown) => throwMoreSpecific(error, failure));
    });
  }

  /** Whether ssh may get past the key exchange in which ssh2 failed. */
  #isBeyondSsh2(route: Route, error: unknown): boolean {
    if (hasRetryReason(error, 'client unfit')) return true;
    const isProblem = error instanceof BelayError && error.details.id?.startsWith('ssh-host-key-') === true;
    return isProblem && this.hostKeys.hasOtherTrust(route);
  }
}

async function askingForKnownType(dial: Dial, client: () => Client): Promise<Link> {
  return dial(client()).catch((error: unknown) => {
    if (error instanceof OtherTypeKnown) return dial(client());
    throw error;
  });
}

/** Prefers ssh's error unless ssh could not try, since ssh tries all that ssh2 does. */
function throwMoreSpecific(ofSsh2: unknown, ofSystem: unknown): never {
  if (!hasRetryReason(ofSystem, 'client unfit') || !(ofSsh2 instanceof BelayError)) throw ofSystem;
  ofSsh2.details.seen = [...(ofSsh2.details.seen ?? []), ...(ofSystem.details.seen ?? [])];
  throw ofSsh2;
}
