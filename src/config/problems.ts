import { BelayError } from '../domain/errors.ts';

/** One thing wrong with what the user gave. */
export interface InputProblem {
  /** `belay.yaml:7: ssh.port`, or `--ssh-port`. */
  where: string;
  cause: string;
  remedy: string;
}

const MAX_SHOWN = 20;

/** One error for all of them, so that one round of editing is enough. */
export function badInput(problems: InputProblem[]): BelayError {
  const shown = problems.slice(0, MAX_SHOWN);
  const lines = shown.map(({ where, cause }) => `${where}: ${cause}`);
  if (problems.length > shown.length) lines.push(`and ${problems.length - shown.length} more`);
  const remedies = new Set(shown.map(({ remedy }) => remedy));
  return new BelayError('bad-input', lines.join('\n'), { remedy: [...remedies].join(' ') });
}

/** The user's own text, short and with no control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);
}
