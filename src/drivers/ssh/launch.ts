import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { labelOf, sshCommandFor, unreachable } from './labels.ts';
import { quote } from './quote.ts';
import { PROMPT_FORMAT, type SudoPassword } from './sudo-password.ts';

export type Privilege = 'login' | 'sudo' | SudoPassword;

/**
 * Printed on both streams just before the program starts. What comes earlier is from the login shell or
 * sudo; if it never comes, the program never ran. A shell that traces the command line does not print it.
 */
export const START_MARK = Buffer.from('\x1ebelay\x1e');

const LAUNCHER = String.raw`m="\036belay\036"; printf "$m"; printf "$m" >&2; exec "$@"`;

/** Restores escaped line breaks, since no quoting of them suits both sh and csh. The dot protects a trailing one. */
const UNESCAPE = 'for w; do w=$(printf %b. "$w"); shift; set -- "$@" "${w%.}"; done';

/** sshd passes the whole command line to the login shell as one argument, which Linux limits to less than this. */
const TOO_LONG_BYTES = 128 * 1024;

/** `exec` leaves no login shell to print anything afterwards. */
export function commandLine(argv: readonly string[], privilege: Privilege, through: string[] = []): string {
  const launch = argv.some((word) => word.includes('\n'))
    ? [`${UNESCAPE}; ${LAUNCHER}`, 'sh', ...argv.map(escapeLineBreaks)]
    : [LAUNCHER, 'sh', ...argv];
  const line = quote(['exec', ...sudoFor(privilege), ...through, '/bin/sh', '-c', ...launch]);
  if (Buffer.byteLength(line) >= TOO_LONG_BYTES)
    throw new RangeError('a command line must be under 128 KiB; send the data on standard input');
  return line;
}

function sudoFor(privilege: Privilege): string[] {
  if (privilege === 'login') return [];
  return privilege === 'sudo' ? ['sudo', '-n'] : ['sudo', '-S', '-p', PROMPT_FORMAT];
}

function escapeLineBreaks(word: string): string {
  return word.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
}

/** Explains a session that ended before its program started, from what was printed instead. */
export function launchRefused(route: Route, privilege: Privilege, printed: string): BelayError {
  const seen = lastLines(printed);
  if (privilege === 'login') {
    return new BelayError('denied', `the login ${labelOf(route)} does not run commands`, {
      id: 'ssh-login-refused',
      seen,
      remedy: `give --ssh-user an account with a shell and no forced command; check it with: ${sshCommandFor(route)} id`,
    });
  }
  const { cause, remedy } = diagnoseSudo(route.user, printed);
  return new BelayError('denied', `cannot become root as ${labelOf(route)}: ${cause}`, {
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
    const remedy = `give it with --sudo-password-env or --sudo-password-file, or ${allow}`;
    return { cause: 'sudo wants a password', remedy };
  }
  if (/sudo: (command )?not found|(not found|unknown command): sudo/i.test(printed)) {
    return { cause: 'sudo is not installed', remedy: `install sudo and ${allow}` };
  }
  return { cause: 'sudo refused', remedy: allow };
}

/** Without control characters, since these reach the operator's terminal. */
export function lastLines(text: string): string[] {
  const lines = text.split('\n').map((line) => line.replace(/\p{Cc}/gu, '').trim());
  return lines
    .filter(Boolean)
    .slice(-3)
    .map((line) => line.slice(0, 200));
}

export function dockerIsDown(route: Route, printed = ''): BelayError {
  const said = lastLines(printed).flatMap((line) => (line.startsWith('time=') ? [] : `: ${line}`));
  return unreachable(
    route,
    `this user needs Docker to become root, and Docker gives no answer${said.at(-1) ?? ''}`,
  );
}
