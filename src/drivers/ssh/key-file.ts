import { createPrivateKey } from 'node:crypto';
import ssh2, { type ParsedKey } from 'ssh2';
import type { KeySource } from '../../domain/ssh/route.ts';
import { readSmallFile } from '../../files/read.ts';
import { whyUnreadable } from './file-errors.ts';
import { parsePublicKey, publicHalfOf, type PublicKey, typeOf } from './public-key.ts';

export type KeyFile =
  | { state: 'ready'; key: ParsedKey }
  | { state: 'locked'; publicKey: PublicKey | undefined }
  | { state: 'public'; publicKey: PublicKey | undefined }
  /** Of a type that only the system's ssh knows, such as a FIDO key. */
  | { state: 'for-ssh'; isSecurityKey: boolean }
  | { state: 'unusable'; reason: string };

const MAX_MIB = 1;

/** Parsers' messages can quote what they read, so none is passed on. */
export function readKeyFile(source: KeySource, passphrase?: string): KeyFile {
  let text: string;
  try {
    text = textOf(source);
  } catch (error) {
    return { state: 'unusable', reason: whyUnreadable(error) };
  }

  const publicHalf = publicHalfOf(text);
  if (publicHalf && typeOf(publicHalf).endsWith('@openssh.com'))
    return { state: 'for-ssh', isSecurityKey: typeOf(publicHalf).startsWith('sk-') };

  const key = parse(text);
  if (key instanceof Error) {
    if (/no passphrase given/.test(key.message) || text.includes('-----BEGIN ENCRYPTED PRIVATE KEY-----')) {
      const opened = passphrase === undefined ? key : parse(text, passphrase);
      if (!(opened instanceof Error)) return { state: 'ready', key: opened };
      const beside = typeof source === 'string' ? readPublicKey(`${source}.pub`) : undefined;
      return { state: 'locked', publicKey: publicHalf ?? beside };
    }
    if (parsePublicKey(text) || /BEGIN (RSA )?PUBLIC KEY/.test(text))
      return { state: 'public', publicKey: parsePublicKey(text) };
    return {
      state: 'unusable',
      reason: "is not an Ed25519, ECDSA or RSA private key in OpenSSH's or PEM format",
    };
  }
  return key.isPrivateKey() ? { state: 'ready', key } : { state: 'public', publicKey: key.getPublicSSH() };
}

export function textOf(source: KeySource): string {
  return tidied(typeof source === 'string' ? readSmallFile(source, MAX_MIB).toString() : source.read());
}

/** A key that was pasted from a secret store or a YAML file has stray white space, which means nothing in PEM. */
function tidied(text: string): string {
  if (!text.includes('-----BEGIN ')) return text;
  const lines = text.trim().split(/\r\n?|\n/);
  return lines.map((line) => `${line.trim()}\n`).join('');
}

function parse(text: string, passphrase?: string): ParsedKey | Error {
  try {
    // A well-formed file that holds no key gives neither a key nor an error.
    const key = ssh2.utils.parseKey(withoutPkcs8(text, passphrase), passphrase) as
      ParsedKey | Error | undefined;
    return key ?? new Error('no key');
  } catch {
    return new Error('malformed key');
  }
}

/** OpenSSL and cloud consoles write PKCS #8, which ssh reads and ssh2 does not. */
function withoutPkcs8(text: string, passphrase = ''): string {
  if (!/-----BEGIN (ENCRYPTED )?PRIVATE KEY-----/.test(text)) return text;
  const key = createPrivateKey({ key: text, passphrase });
  return key.export({ format: 'pem', type: key.asymmetricKeyType === 'rsa' ? 'pkcs1' : 'sec1' }).toString();
}

function readPublicKey(path: string): PublicKey | undefined {
  try {
    return parsePublicKey(readSmallFile(path, MAX_MIB).toString());
  } catch {
    return undefined;
  }
}
