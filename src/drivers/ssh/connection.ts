import type { RunOptions, RunResult } from '../shell.ts';
import { launchRefused, type Privilege } from './launch.ts';
import type { SshLimits } from './limits.ts';
import type { Link } from './link.ts';
import { Session } from './session.ts';

/** A link that has logged in and knows how to become root. It closes itself once it is of no more use. */
export class Connection {
  readonly #link: Link;
  readonly #privilege: Privilege;
  readonly #limits: SshLimits;
  readonly #unusedTimer: NodeJS.Timeout;
  #running = 0;
  #retired = false;

  static async over(link: Link, limits: SshLimits): Promise<Connection> {
    const { exitCode, stdout, stderr } = await new Session(link, {
      argv: ['id', '-u'],
      privilege: 'login',
      signal: link.lost,
      idleTimeoutMs: limits.firstCommandTimeoutMs,
      maxCapturedBytes: limits.maxCapturedBytes,
    }).run();
    if (exitCode !== 0) throw launchRefused(link.target, 'login', stderr);
    return new Connection(link, stdout.trim() === '0' ? 'login' : 'sudo', limits);
  }

  private constructor(link: Link, privilege: Privilege, limits: SshLimits) {
    this.#link = link;
    this.#privilege = privilege;
    this.#limits = limits;
    this.#unusedTimer = setTimeout(() => this.#closeIfUnused(), limits.unusedConnectionMs).unref();
    link.lost.addEventListener('abort', () => clearTimeout(this.#unusedTimer));
  }

  get takesRuns(): boolean {
    return !this.#retired && !this.#link.lost.aborted;
  }

  async run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const { maxCapturedBytes } = this.#limits;
    this.#running += 1;
    try {
      return await new Session(this.#link, {
        ...options,
        argv,
        privilege: this.#privilege,
        maxCapturedBytes,
      }).run();
    } catch (error) {
      // sshd counts an abandoned program against MaxSessions for as long as it runs, which may be forever.
      // So the runs under way finish here, and later ones get a new connection.
      this.#retired = true;
      throw error;
    } finally {
      this.#running -= 1;
      if (this.takesRuns) this.#unusedTimer.refresh();
      else this.#closeIfUnused();
    }
  }

  #closeIfUnused(): void {
    if (this.#running === 0) this.#link.close('the connection was closed as unused');
  }
}
