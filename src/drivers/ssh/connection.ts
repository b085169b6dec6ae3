import { isOutage } from '../../domain/errors.ts';
import { rootThroughDocker } from '../distributions/root.ts';
import type { RunOptions, RunResult } from '../shell.ts';
import { dockerIsDown, launchRefused, type Privilege } from './launch.ts';
import type { SshLimits } from './limits.ts';
import type { Link } from './link.ts';
import { Session } from './session.ts';
import type { SudoPassword } from './sudo-password.ts';

/** Checks the docker group too, since Docker's socket is gone while Docker is stopped. */
const WHO_AM_I = `id -u || exit
if [ -d /containers/services ]; then echo linuxkit; fi
if [ -w /var/run/docker.sock ] || id -Gn 2>/dev/null | grep -qw docker; then echo docker; fi`;

/** LinuxKit's sshd is a container, which shares only its processes with the machine. */
const OUT_OF_SERVICE_CONTAINER = ['nsenter', '-t', '1', '-m', '--'];

/** A link that has logged in and knows how to become root. */
export class Connection {
  readonly #privilege: Privilege;
  readonly #through: string[];
  readonly #limits: SshLimits;

  static async over(link: Link, limits: SshLimits, password?: SudoPassword): Promise<Connection> {
    const asLogin = new Connection(link, 'login', limits);
    const [userId, ...traits] = await asLogin.#ask('sh', '-c', WHO_AM_I);
    if (userId === '0') {
      return traits.includes('linuxkit')
        ? new Connection(link, 'login', limits, OUT_OF_SERVICE_CONTAINER)
        : asLogin;
    }

    const asRoot = new Connection(link, password ?? 'sudo', limits);
    await password?.tryOn(link.route, () => asRoot.#ask('id', '-u'));
    if (password || !traits.includes('docker')) return asRoot;
    // sudo comes first, as it also works while Docker is down.
    if (await asRoot.#works()) return asRoot;
    const helperContainer = await rootThroughDocker(link, limits);
    return helperContainer ? new Connection(link, 'login', limits, helperContainer) : asRoot;
  }

  private constructor(
    readonly link: Link,
    privilege: Privilege,
    limits: SshLimits,
    through: string[] = [],
  ) {
    this.#privilege = privilege;
    this.#through = through;
    this.#limits = limits;
  }

  get isUsable(): boolean {
    return this.link.isUsable;
  }

  async run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const release = this.link.hold();
    try {
      return await (this.#through[0] === 'docker'
        ? this.#throughDocker(argv, options)
        : this.#session(argv, options));
    } catch (error) {
      // sshd counts an abandoned program against MaxSessions for as long as it runs, which may be forever. So retire
      // this link: running commands finish on it, and later ones get a new connection.
      this.link.retire();
      throw error;
    } finally {
      release();
    }
  }

  /** A `docker exec` failure looks like the program's, so check that Docker works before blaming the node. */
  async #throughDocker(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const result = await this.#session(argv, options).catch((error: unknown) => {
      throw isOutage(error) && error.kind === 'denied'
        ? dockerIsDown(this.link.route, error.details.seen?.join('\n'))
        : error;
    });
    if (result.exitCode === 0 || (await this.#works())) return result;
    throw dockerIsDown(this.link.route);
  }

  #session(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const { maxCapturedBytes } = this.#limits;
    const way = { privilege: this.#privilege, through: this.#through };
    return new Session(this.link, { ...options, ...way, argv, maxCapturedBytes }).run();
  }

  async #ask(...argv: string[]): Promise<string[]> {
    const options = { signal: this.link.lost, idleTimeoutMs: this.#limits.loginTimeoutMs };
    const { exitCode, stdout, stderr } = await this.#session(argv, options);
    if (exitCode !== 0) throw launchRefused(this.link.route, this.#privilege, stderr);
    return stdout.trim().split('\n');
  }

  #works(): Promise<boolean> {
    return this.#ask('true').then(
      () => true,
      (error: unknown) => {
        if (isOutage(error) && error.kind === 'denied') return false;
        throw error;
      },
    );
  }
}
