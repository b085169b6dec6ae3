import { BelayError } from '../../../domain/errors.ts';
import { causeOfReadError, readSmallFile } from '../../../files/read.ts';
import { decodeText } from '../../../files/text.ts';
import { abortable } from '../../abortable.ts';
import type { ExecPlugin, User } from '../kubeconfig/target.ts';
import { tokenSchema } from '../kubeconfig/user.ts';
import { type Grant, runPlugin } from './exec-plugin.ts';

export type Credential = Pick<Grant, 'authorization' | 'certificate'>;

/** The credential to send with the next request. */
export class Credentials {
  readonly #closing = new AbortController();
  #grant: Grant | undefined;
  #running: Promise<Grant> | undefined;

  constructor(
    private readonly user: User,
    private readonly pluginTimeoutMs: number,
  ) {}

  async current(signal: AbortSignal): Promise<Credential> {
    const { authorization, certificate, plugin, tokenFile } = this.user;
    if (tokenFile) return { authorization: `Bearer ${readToken(tokenFile)}`, certificate };
    if (authorization || certificate || !plugin) return { authorization, certificate };
    if (this.#grant && this.#grant.expiresAtMs > Date.now()) return this.#grant;
    return abortable(signal, this.#renew(plugin));
  }

  /** Call it when the API has refused a credential before its expiry. */
  forget(credential: Credential): void {
    if (credential === this.#grant) this.#grant = undefined;
  }

  close(): void {
    this.#closing.abort();
  }

  /** Concurrent requests share one run of the plugin, so no single caller's signal may end it. */
  #renew(plugin: ExecPlugin): Promise<Grant> {
    this.#running ??= runPlugin(plugin, this.pluginTimeoutMs, this.#closing.signal)
      .then((grant) => (this.#grant = grant))
      .finally(() => (this.#running = undefined));
    return this.#running;
  }
}

/** Read for each request, because the kubelet rotates a service account's token. */
function readToken(path: string): string {
  let cause = 'it holds no token';
  try {
    const token = tokenSchema.safeParse(decodeText(readSmallFile(path, 1))).data;
    if (token) return token;
  } catch (error) {
    cause = causeOfReadError(error);
  }
  throw new BelayError('denied', `cannot read the tokenFile of the kubeconfig's user: ${cause}`, {
    id: 'api-denied',
    remedy: 'Put a valid token in that file.',
  });
}
