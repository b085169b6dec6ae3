import type { RunOptions, RunResult } from '../shell.ts';
import { launchRefused, type Privilege } from './launch.ts';
import type { SshLimits } from './limits.ts';
import type { Link } from './link.ts';
import { Session } from './session.ts';
import type { SudoPassword } from './sudo-password.ts';

/** A link that has logged in and knows how to become root. */
export class Connection {
  readonly #privilege: Privilege;
  readonly #limits: SshLimits;

  static async over(link: Link, limits: SshLimits, password?: SudoPassword): Promise<Connection> {
    const userId = async (connection: Connection): Promise<string> => {
      const options = { signal: link.lost, idleTimeoutMs: limits.firstCommandTimeoutMs };
      const { exitCode, stdout, stderr } = await connection.run(['id', '-u'], options);
      if (exitCode !== 0) throw launchRefused(link.route, connection.#privilege, stderr);
      return stdout.trim();
    };
    const asLogin = new Connection(link, 'login', limits);
    if ((await userId(asLogin)) === '0') return asLogin;

    const asRoot = new Connection(link, password ?? 'sudo', limits);
    await password?.tryOn(link.route, () => userId(asRoot));
    return asRoot;
  }

  private constructor(
    readonly link: Link,
    privilege: Privilege,
    limits: SshLimits,
  ) {
    this.#privilege = privilege;
    this.#limits = limits;
  }

  get isUsable(): boolean {
    return this.link.isUsable;
  }

  async run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const { maxCapturedBytes } = this.#limits;
    const command = { ...options, argv, privilege: this.#privilege, maxCapturedBytes };
    const release = this.link.hold();
    try {
      return await new Session(this.link, command).run();
    } catch (error) {
      // sshd counts an abandoned program against MaxSessions for as long as it runs, which may be forever.
      // So the runs under way finish here, and later ones get a new connection.
      this.link.retire();
      throw error;
    } finally {
      release();
    }
  }
}
