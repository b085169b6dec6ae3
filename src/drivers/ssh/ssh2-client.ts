import type { Duplex } from 'node:stream';
import ssh2, { type AnyAuthMethod, type ClientCallback } from 'ssh2';
import type { Route } from '../../domain/ssh/route.ts';
import type { Endpoint } from '../shell.ts';
import {
  type Channel,
  type Channels,
  type Client,
  exitCodeForSignal,
  type LinkState,
  LoginFailure,
  type Program,
} from './client.ts';
import type { HostKeyCheck } from './host-keys.ts';
import type { Identity } from './identities.ts';
import { causeOf, loginRefused, unreachable } from './labels.ts';
import { keepaliveMsOf, type SshLimits } from './limits.ts';

type SshError = Error & { level?: string };

/** The default client. It runs in this process, and knows plain keys only. */
export class Ssh2Client implements Client, Channels {
  readonly #client = new ssh2.Client();

  constructor(
    private readonly route: Route,
    private readonly hostKeys: HostKeyCheck,
    private readonly identities: readonly Identity[],
    private readonly limits: SshLimits,
  ) {}

  logIn(stream: Duplex | undefined, link: LinkState): Promise<Channels> {
    const { route, hostKeys, identities } = this;
    const client = this.#client;
    const methods = authMethods(route.user, identities);
    const notes: string[] = [];
    let isHalfDone = false;

    client.on('error', (error: SshError) => {
      // ssh2 goes on to the next identity when the agent fails.
      if (error.level === 'agent') {
        notes.push(`ssh-agent: ${error.message}`);
      } else if (isRefusal(error)) {
        const refusal = loginRefused(route, whatWasOffered(identities), [...notes, error.message]);
        link.lose(new LoginFailure(isHalfDone ? 'second step' : 'refused', refusal));
      } else {
        const failure = unreachable(route, causeOf(error));
        link.lose(/no matching/i.test(error.message) ? new LoginFailure('client unfit', failure) : failure);
      }
    });
    const onClose = (): void => link.lose(unreachable(route, 'the connection was closed'));
    client.on('end', onClose).on('close', onClose);
    link.lost.addEventListener('abort', () => client.end());

    return new Promise((resolve) => {
      client.once('ready', () => resolve(this));
      client.connect({
        sock: stream,
        username: route.user,
        authHandler: (_left: unknown, isPartial: boolean | null) => {
          isHalfDone ||= isPartial === true;
          return methods.shift() ?? false;
        },
        algorithms: { serverHostKey: hostKeys.algorithms },
        // Must stay synchronous: ssh2 accepts any answer but `false`, and so any promise.
        hostVerifier: (key: Buffer): boolean => {
          const problem = hostKeys.problemWith(key);
          if (problem) link.lose(problem);
          return problem === undefined;
        },
        readyTimeout: 0,
        keepaliveInterval: keepaliveMsOf(this.limits),
        keepaliveCountMax: Infinity,
      });
    });
  }

  exec(line: string): Promise<Program> {
    return new Promise((resolve, reject) => {
      this.#client.exec(line, (error, channel) => {
        if (error) {
          reject(error);
          return;
        }
        // Writing to a program that has ended is the only error, and its exit status reports that.
        channel.on('error', () => undefined);
        const exitCode = new Promise<number | undefined>((settle) => {
          channel.once('close', (code: number | null | undefined, signal?: string) => {
            settle(code === null ? exitCodeForSignal(signal ?? '') : code);
          });
        });
        resolve({ channel, stderr: channel.stderr, exitCode });
      });
    });
  }

  connect(endpoint: Endpoint): Promise<Channel> {
    return new Promise((resolve, reject) => {
      const settle: ClientCallback = (error, opened) => (error ? reject(error) : resolve(opened));
      if ('socket' in endpoint) this.#client.openssh_forwardOutStreamLocal(endpoint.socket, settle);
      else this.#client.forwardOut('127.0.0.1', 0, endpoint.host, endpoint.port, settle);
    });
  }
}

/** Like ssh, this starts with `none`, which is free and suits servers that know the caller by other means. */
function authMethods(username: string, identities: readonly Identity[]): AnyAuthMethod[] {
  return [{ type: 'none', username }, ...identities.map(({ method }) => ({ ...method, username }))];
}

function isRefusal(error: SshError): boolean {
  return error.level === 'client-authentication' || /too many authentication failures/i.test(error.message);
}

function whatWasOffered(identities: readonly Identity[]): string {
  const offered = identities.map(({ label }) => label).join(', ');
  return offered ? `offered ${offered}` : 'there is no ssh-agent, and no key that belay can open';
}
