import { spawn } from 'node:child_process';

export type Argv = [program: string, ...args: string[]];

export interface CommandOptions {
  stdin?: string;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Two minutes unless given. */
  timeoutMs?: number;
}

export interface Outcome {
  /** Null when a signal ended the program. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. Any status is an answer; only a timeout or a failure to start throws. */
export function attempt(argv: Argv, options: CommandOptions = {}): Promise<Outcome> {
  const { stdin, env, cwd, timeoutMs = 120_000 } = options;
  const [program, ...args] = argv;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, cwd });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
    // A program may exit without reading its input; its status tells the story.
    child.stdin.on('error', () => {}).end(stdin);

    const deadline = setTimeout(() => {
      child.kill('SIGKILL');
      // A grandchild that inherited the pipes would keep this process from exiting.
      child.stdout.destroy();
      child.stderr.destroy();
      reject(failure(argv.join(' '), `did not end within ${timeoutMs / 1000} s`, output));
    }, timeoutMs);
    child.on('error', (error) => {
      clearTimeout(deadline);
      reject(error);
    });
    child.on('close', (status) => {
      clearTimeout(deadline);
      resolve({ status, ...output });
    });
  });
}

/** Runs a program that must succeed, and returns what it printed. */
export async function run(argv: Argv, options?: CommandOptions): Promise<string> {
  return requireSuccess(argv.join(' '), await attempt(argv, options));
}

export function requireSuccess(what: string, outcome: Outcome): string {
  if (outcome.status === 0) return outcome.stdout.trimEnd();
  throw failure(what, outcome.status === null ? 'was killed' : `exited with ${outcome.status}`, outcome);
}

function failure(what: string, how: string, output: Omit<Outcome, 'status'>): Error {
  const tails = [output.stdout, output.stderr].map((text) => text.trim().split('\n').slice(-30).join('\n'));
  return new Error([`${what}: ${how}`, ...tails].filter(Boolean).join('\n'));
}
