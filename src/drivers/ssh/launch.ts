import { BelayError } from '../../domain/errors.ts';
import { quote } from './quote.ts';
import { labelOf, sshCommandFor, type Target } from './target.ts';

export type Privilege = 'login' | 'sudo';

/**
 * Printed on both streams just before the program starts. What comes earlier is from the login shell or
 * sudo; if it never comes, the program never ran. A shell that traces the command line does not print it.
 */
export const START_MARK = Buffer.from('\x1ebelay\x1e');

const LAUNCHER = String.raw`m="\036belay\036"; printf "$m"; printf "$m" >&2; exec "$@"`;

/** sshd hands the login shell the whole line as one argument, and Linux takes none of this size. */
const TOO_LONG_BYTES = 128 * 1024;

/** `exec` leaves no login shell to print anything afterwards. */
export function commandLine(argv: readonly string[], privilege: Privilege): string {
  const sudo = privilege === 'sudo' ? ['sudo', '-n'] : [];
  const line = quote(['exec', ...sudo, '/bin/sh', '-c', LAUNCHER, 'sh', ...argv]);
  if (Buffer.byteLength(line) >= TOO_LONG_BYTES)
    throw new RangeError('a command line must be under 128 KiB; send the data on standard input');
  return line;
}

/** Explains a session that ended before its program started, from what was printed instead. */
export function launchRefused(target: Target, privilege: Privilege, printed: string): BelayError {
  const seen = lastLines(printed);
  if (privilege === 'login') {
    return new BelayError('denied', `the login ${labelOf(target)} does not run commands`, {
      id: 'ssh-login-refused',
      seen,
      remedy: `give --ssh-user an account with a shell and no forced command; check it with: ${sshCommandFor(target)} id`,
    });
  }
  const { cause, remedy } = diagnoseSudo(target.user, printed);
  return new BelayError('denied', `cannot become root as ${labelOf(target)}: ${cause}`, {
    id: 'sudo-refused',
    seen,
    remedy: `log in with --ssh-user root, or ${remedy}`,
  });
}

function diagnoseSudo(user: string, printed: string): { cause: string; remedy: string } {
  const add = (line: string): string =>
    `add the line \`${line}\` on the node with: visudo -f /etc/sudoers.d/zz-belay`;
  const allow = add(`${user} ALL=(root) NOPASSWD: ALL`);

  if (/must have a tty/i.test(printed)) {
    return { cause: 'sudo wants a terminal', remedy: add(`Defaults:${user} !requiretty`) };
  }
  if (/(password|authentication) is required/i.test(printed)) {
    return { cause: 'sudo wants a password', remedy: allow };
  }
  if (/sudo: (command )?not found|(not found|unknown command): sudo/i.test(printed)) {
    return { cause: 'sudo is not installed', remedy: `install sudo and ${allow}` };
  }
  return { cause: 'sudo refused', remedy: allow };
}

/** Without control characters, since these reach the operator's terminal. */
function lastLines(text: string): string[] {
  const lines = text.split('\n').map((line) => line.replace(/\p{Cc}/gu, '').trim());
  return lines
    .filter(Boolean)
    .slice(-3)
    .map((line) => line.slice(0, 200));
}
