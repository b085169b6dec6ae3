import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import type { temporal } from '@temporalio/proto';
import { type Message, TYPES } from './messages.ts';
import { isSameSecret } from './same-secret.ts';

type Payload = temporal.api.common.v1.IPayload;

const CIPHER = 'aes-256-gcm';
const ENCODING = 'binary/belay-sealed';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const SIGNATURE_BYTES = 18;

/** The types of message that are sealed whole. */
export type Sealable = 'Payload' | 'Payloads' | 'Failure';

/** What the owner sent a message for. A copy that is used for something else fails this check. */
export type Purpose = Record<string, string | number | null | undefined>;

export interface Opened {
  message: Message;
  purpose: Purpose;
  /** Unique to each seal, so a repeated nonce reveals a copy. */
  nonce: string;
}

export function isSealed({ metadata }: Payload): boolean {
  return Buffer.from(metadata?.encoding ?? []).toString() === ENCODING;
}

/** Encrypts and authenticates with the owner's key. */
export class Sealer {
  readonly #cipherKey: Buffer;
  readonly #signingKey: Buffer;

  constructor(key: Buffer) {
    this.#cipherKey = createHmac('sha256', key).update('cipher').digest();
    this.#signingKey = createHmac('sha256', key).update('signing').digest();
  }

  seal(type: Sealable, message: Message, purpose: Purpose = {}): Payload {
    const nonce = randomBytes(NONCE_BYTES);
    const label = Buffer.from(JSON.stringify({ type, purpose }));
    const cipher = createCipheriv(CIPHER, this.#cipherKey, nonce).setAAD(label);
    const body = [cipher.update(TYPES[type].encode(message).finish()), cipher.final()];
    return {
      metadata: { encoding: Buffer.from(ENCODING), label },
      data: Buffer.concat([nonce, cipher.getAuthTag(), ...body]),
    };
  }

  /** Undefined unless this key sealed the payload, as a message of that type. */
  open(type: Sealable, payload: Payload | null | undefined): Opened | undefined {
    const [label, data] = [payload?.metadata?.label, payload?.data];
    if (!label || !data) return undefined;
    const nonce = Buffer.from(data.subarray(0, NONCE_BYTES));
    let bytes: Buffer;
    try {
      const cipher = createDecipheriv(CIPHER, this.#cipherKey, nonce, { authTagLength: TAG_BYTES });
      cipher.setAAD(label).setAuthTag(data.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      bytes = Buffer.concat([cipher.update(data.subarray(NONCE_BYTES + TAG_BYTES)), cipher.final()]);
    } catch {
      return undefined;
    }
    const sealed = JSON.parse(Buffer.from(label).toString()) as { type: Sealable; purpose: Purpose };
    if (sealed.type !== type) return undefined;
    return { message: TYPES[type].decode(bytes), purpose: sealed.purpose, nonce: nonce.toString('hex') };
  }

  /** Signs a request that has no payload to seal. The server copies the signed identity into the history. */
  signIdentity(identity: string, purpose: Purpose): string {
    const mac = createHmac('sha256', this.#signingKey).update(JSON.stringify([identity, purpose]));
    return `${identity} ${mac.digest().subarray(0, SIGNATURE_BYTES).toString('base64url')}`;
  }

  /** The identity without its signature, or undefined unless this key signed it for that purpose. */
  verifyIdentity(signed: string, purpose: Purpose): string | undefined {
    const identity = signed.slice(0, Math.max(0, signed.lastIndexOf(' ')));
    return isSameSecret(signed, this.signIdentity(identity, purpose)) ? identity : undefined;
  }
}
