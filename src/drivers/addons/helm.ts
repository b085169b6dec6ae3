/** Runs the real `helm` on the Temporal worker, in a private folder that ends with the run. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

import { BelayError, type ErrorKind } from '../../domain/errors.ts';
import { formatDuration } from '../../domain/format.ts';
import { pasteable } from '../../domain/pasteable.ts';
import { withPrivateKubeconfig } from '../integrations/private-kubeconfig.ts';
import { runScript } from '../integrations/script.ts';
import type { ScriptAccess } from '../kubernetes/kubeconfig/sole-context.ts';

const USUAL_TIMEOUT_MS = 80_000;
/** On SIGTERM Helm marks its revision as failed. This is less than the time in which Temporal starts another attempt. */
const GRACE_SECONDS = 5;
const SHORTEST_SECRET = 4;
const MAX_LINES = 5;

/** Longer than any run of Helm. */
const FOLDER_LIFETIME_SECONDS = 7 * 24 * 60 * 60;

/** Helm could not ask the API. A webhook that does not answer is the API's verdict. */
const NO_ANSWER =
  /^(?!.*webhook).*(cluster unreachable|reachability check failed|connection (refused|reset)|i\/o timeout|TLS handshake timeout|connection lost|etcdserver: |Unauthorized|unable to handle the request)/im;
/** An error may quote a whole object, with secrets that are no values of the release. */
const QUOTED = /(?<=Invalid value: ).*|[A-Za-z\d+/]{24,}={0,2}/g;

export class HelmRun {
  constructor(
    readonly folder: string,
    private readonly variables: Record<string, string | undefined>,
    private readonly secrets: string[],
    private readonly signal: AbortSignal,
  ) {}

  /** Keeps every string in these values out of errors, as it is and as a Secret has it. */
  hide(values: unknown): void {
    if (typeof values === 'object') Object.values(values ?? {}).forEach((each) => this.hide(each));
    if (typeof values !== 'string' && typeof values !== 'number') return;
    const text = String(values);
    const forms = [
      JSON.stringify(text).slice(1, -1),
      Buffer.from(text).toString('base64'),
      ...text.split('\n'),
    ];
    if (text.length >= SHORTEST_SECRET)
      this.secrets.push(...forms.filter(({ length }) => length >= SHORTEST_SECRET));
  }

  /** Returns what it prints. `what` is the command without its arguments, for errors. */
  read(what: string, words: string[]): Promise<Buffer> {
    return this.run(what, words, 'blocked', USUAL_TIMEOUT_MS);
  }

  async change(what: string, words: string[], timeoutMs: number): Promise<void> {
    await this.run(
      what,
      [`--timeout=${Math.ceil(timeoutMs / 1000)}s`, ...words],
      'node-failed',
      timeoutMs + 30_000,
    );
  }

  private async run(what: string, words: string[], kind: ErrorKind, timeoutMs: number): Promise<Buffer> {
    const printed = join(this.folder, 'printed');
    const said = join(this.folder, 'said');
    const command = [...what.split(' '), ...words].map(pasteable).join(' ');
    const { state, output } = await runScript(
      {
        // Helm writes only to files: a pipe to a killed Temporal worker would end it before it handles its SIGTERM.
        script: `${command} >${pasteable(printed)} 2>${pasteable(said)} || { cat ${pasteable(said)}; exit 1; }`,
        variables: { ...this.variables, HELM_DRIVER: 'secret', HELM_DEBUG: undefined },
        timeoutMs,
        graceSeconds: kind === 'node-failed' ? GRACE_SECONDS : undefined,
      },
      this.secrets.toSorted((a, b) => b.length - a.length),
      this.signal,
    );
    if (state === 'succeeded') return readFile(printed);

    const unredacted = await readFile(said, 'utf8').catch(() => '');
    const seen = output
      .filter((line) => line.trim() !== '')
      .slice(-MAX_LINES)
      .map((line) => line.replace(QUOTED, '[redacted]'));
    if (/helm: (command )?not found/.test(unredacted))
      throw new BelayError('blocked', 'helm is not on the PATH', {
        id: 'addon-unavailable',
        remedy: 'install Helm 3.14 or later where belay runs',
      });
    if (state === 'timed-out')
      throw new BelayError('undecided', `${what} did not finish in ${formatDuration(timeoutMs)}`, { seen });
    throw new BelayError(NO_ANSWER.test(unredacted) ? 'unreachable' : kind, `${what} has failed`, { seen });
  }
}

/** Without `access`, Helm gets a kubeconfig that leads nowhere. */
export async function withHelm<Result>(
  access: ScriptAccess | undefined,
  signal: AbortSignal,
  work: (helm: HelmRun) => Promise<Result>,
): Promise<Result> {
  return withPrivateKubeconfig(access?.context, async (folder, variables) => {
    // The folder holds values. This script's wrapper removes it if the Temporal worker is killed.
    const done = new AbortController();
    const idle = {
      script: `sleep ${FOLDER_LIFETIME_SECONDS}`,
      variables: {},
      timeoutMs: FOLDER_LIFETIME_SECONDS * 1000,
    };
    const keeping = runScript({ ...idle, scratch: folder }, [], done.signal).catch(() => undefined);
    try {
      return await work(new HelmRun(folder, variables, [...(access?.secrets ?? [])], signal));
    } finally {
      done.abort();
      await keeping;
    }
  }).finally(() => access?.close());
}
