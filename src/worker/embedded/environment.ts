// Gates, hooks, webhooks, credential plugins and dynamic inventories all read the worker's environment. Its values
// may be secrets, so only the names are recorded.
import { readFileSync } from 'node:fs';
import { BelayError } from '../../domain/errors.ts';
import { listSome } from '../../domain/format.ts';
import type { ProcessId } from '../local/process.ts';

/** Variables that a terminal, a login or a launcher sets, as opposed to those that the operator sets. */
const OF_THE_SESSION = [
  /^(_.*|PWD|OLDPWD|SHLVL|SHELL|USER|LOGNAME|HOSTNAME|MAIL|PS\d|PROMPT_COMMAND|HIST.*|BASH_FUNC_.*|MOTD_SHOWN)$/,
  /^(TERM.*|TMUX.*|STY|WINDOW.*|COLUMNS|LINES|.*COLOR.*|LESS.*|PAGER|EDITOR|VISUAL|LANG.*|LC_.*|GPG_TTY|INVOCATION_ID)$/,
  /^(SSH_(CLIENT|CONNECTION|TTY|AGENT_PID)|SUDO_.*|XDG_(?!.*_HOME).*|DBUS_.*|.*DISPLAY|XAUTHORITY)$/,
  /^(ALACRITTY|WEZTERM|ITERM|KITTY|VTE|VSCODE|GNOME|KONSOLE|WT|GHOSTTY|WARP|npm)_/,
  // Set by macOS.
  /^(XPC_.*|SECURITYSESSIONID|LaunchInstanceID|COMMAND_MODE|SHELL_SESSION.*|Apple_.*|OSLogRateLimit|Malloc.*)$/,
];

export function variablesIn(environment: NodeJS.ProcessEnv): string[] {
  return Object.keys(environment)
    .filter((name) => environment[name] && !OF_THE_SESSION.some((pattern) => pattern.test(name)))
    .sort();
}

export function missingHere(names: string[] = []): string[] {
  return names.filter((name) => !process.env[name]);
}

export function requireVariables(names: string[] | undefined): void {
  const missing = missingHere(names);
  if (missing.length === 0) return;
  throw new BelayError(
    'bad-input',
    `the last worker had variables that are not set here: ${listSome(missing, 20)}`,
    {
      remedy: 'Export those that your credentials, gates, hooks and webhooks need, and run belay resume.',
    },
  );
}

/** Another process's environment. Only Linux exposes it. */
export function environmentOf({ pid }: ProcessId): NodeJS.ProcessEnv | undefined {
  try {
    const entries = readFileSync(`/proc/${pid}/environ`, 'utf8').matchAll(/([^=\0]+)=([^\0]*)/g);
    return Object.fromEntries([...entries].map(([, name = '', value]) => [name, value]));
  } catch {
    return undefined;
  }
}
