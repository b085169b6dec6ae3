import { createHash } from 'node:crypto';

/** A public key in SSH's wire format: what known_hosts and `.pub` files hold in base64. */
export type PublicKey = Buffer;

export function typeOf(key: PublicKey): string {
  return readField(key, 0)?.value.toString('latin1') ?? '';
}

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf(key: PublicKey): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

/** Reads `TYPE BASE64 [comment]`. */
export function parsePublicKey(text: string): PublicKey | undefined {
  const [type, base64] = text.trim().split(/\s+/);
  if (!base64) return undefined;
  const key = Buffer.from(base64, 'base64');
  return typeOf(key) === type ? key : undefined;
}

export function formatPublicKey(key: PublicKey): string {
  return `${typeOf(key)} ${key.toString('base64')}`;
}

/** A private key in OpenSSH's format carries its public half in the clear, even under a passphrase. */
export function publicHalfOf(privateKeyText: string): PublicKey | undefined {
  const base64 = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(privateKeyText)?.[1];
  if (!base64) return undefined;
  const bytes = Buffer.from(base64, 'base64');
  const cipher = readField(bytes, 'openssh-key-v1\0'.length);
  const kdf = cipher && readField(bytes, cipher.end);
  const kdfOptions = kdf && readField(bytes, kdf.end);
  const keyCountBytes = 4;
  return kdfOptions && readField(bytes, kdfOptions.end + keyCountBytes)?.value;
}

/** A 32-bit length, then that many bytes. */
function readField(bytes: Buffer, offset: number): { value: Buffer; end: number } | undefined {
  const start = offset + 4;
  if (start > bytes.length) return undefined;
  const end = start + bytes.readUInt32BE(offset);
  return end > bytes.length ? undefined : { value: bytes.subarray(start, end), end };
}
