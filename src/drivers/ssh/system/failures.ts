/** Explains a master that ended before it had logged in, from what it printed. */
import { BelayError } from '../../../domain/errors.ts';
import type { Route } from '../../../domain/ssh/route.ts';
import { LoginFailure } from '../client.ts';
import { INLINE_KEY, type Offer } from '../identities.ts';
import { labelOf, loginRefused, unreachable } from '../labels.ts';
import { lastLines } from '../launch.ts';
import type { Attempt } from './command.ts';
import type { Ending } from './owned-process.ts';

const NOT_FOUND = 127;

/** `hasSpoken` is false if ssh is known to have sent sshd nothing. */
export function failureOf(
  { route, offer }: Attempt,
  { status, printed }: Ending,
  hasSpoken: boolean,
): BelayError {
  const seen = lastLines(printed);
  if (status === NOT_FOUND) return cannotStart(route, 'it is not installed');

  const question = /^ssh asks: (.*)/m.exec(printed)?.[1];
  if (question !== undefined) {
    const cause = `ssh asks "${lastLines(question).join()}", and belay never prompts`;
    const remedy = 'load the key with ssh-add, or use a login that needs nothing typed';
    return new LoginFailure('refused', loginRefused(route, cause, [], remedy));
  }
  const methodsLeft = /Permission denied \((.*)\)|Too many authentication failures/i.exec(printed);
  if (methodsLeft) {
    const mayApprove =
      printed.includes('partial success') && methodsLeft[1]?.includes('keyboard-interactive');
    return new LoginFailure(mayApprove ? 'second step' : 'refused', refusal(route, offer, seen));
  }
  if (printed.includes('Host key verification failed')) {
    const reasons = printed
      .split('\n')
      .filter((line) => /Certificate invalid|revoked|KnownHostsCommand/.test(line));
    const problem = new BelayError('denied', `ssh does not accept the host key of ${labelOf(route)}`, {
      id: 'ssh-host-key-changed',
      seen: lastLines(reasons.join('\n')),
      remedy: 'give the machine a host key or certificate that is valid and not revoked',
    });
    return new LoginFailure('host key', problem);
  }

  const cause = seen.at(-1) ?? 'it ended';
  if (!hasSpoken) return cannotStart(route, seen.join('; ') || cause);
  const failure = unreachable(route, cause.replace(/ (by|to|with) UNKNOWN port 65535/, ''));
  if (!printed.includes('Unable to negotiate')) return failure;
  failure.details.seen = seen;
  return new LoginFailure('client unfit', failure);
}

export function cannotStart(route: Route, cause: string): LoginFailure {
  const need = route.systemSsh?.neededFor ?? 'this login';
  const failure = new BelayError(
    'denied',
    `${labelOf(route)} cannot be reached: ${need} needs the system's ssh`,
    {
      id: 'ssh-login-refused',
      seen: [`the system's ssh, which certificates and FIDO keys need, did not start: ${cause}`],
      remedy: "install OpenSSH's client where the Temporal worker runs, and check that ssh works there",
    },
  );
  return new LoginFailure('client unfit', failure);
}

function refusal(route: Route, offer: Offer | undefined, seen: string[]): BelayError {
  const { certificates = [], inlineKeys = [], keyFiles = [], agentSocket, isExclusive } = offer ?? {};
  const given = [
    ...certificates.map((each) => (typeof each === 'string' ? each : "the inventory's ssh_cert")),
    ...(inlineKeys.length > 0 ? [INLINE_KEY] : []),
    ...keyFiles,
    ...(agentSocket && !isExclusive ? ["ssh-agent's keys"] : []),
  ];
  const remedy =
    certificates.length > 0
      ? `check with ssh-keygen -L that the certificate has not expired, and has a principal for ${route.user}`
      : undefined;
  return loginRefused(
    route,
    given.length > 0 ? `ssh was given ${given.join(', ')}` : 'there is no ssh-agent, and no key',
    seen,
    remedy,
  );
}
