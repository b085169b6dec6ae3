/** Reads and renews apt's keyrings on the Temporal worker, as many nodes have no gpg. */
import type { Key } from 'openpgp';

/** A key that expires within this time could expire during the upgrade. */
const SOON_MS = 30 * 24 * 3_600_000;
const ARMORED = /-----BEGIN PGP PUBLIC KEY BLOCK-----[^]*?-----END PGP PUBLIC KEY BLOCK-----/g;

/** When the keyring's first key expires. Undefined unless that is in the past or within `SOON_MS`. */
export async function expiryOf(keyring: Buffer): Promise<number | undefined> {
  const firstMs = Math.min(...(await Promise.all((await keysIn(keyring)).map(endOf))));
  return firstMs < Date.now() + SOON_MS ? firstMs : undefined;
}

/**
 * Extends the keyring's keys from the copies that the repository serves. Undefined if no expiry moves. A served copy
 * need not be trusted: it must have the same fingerprint, and only what that key has signed is merged.
 */
export async function renewed(keyring: Buffer, served: Buffer[]): Promise<Buffer | undefined> {
  const offered = (await Promise.all(served.map(keysIn))).flat();
  const keys = await keysIn(keyring);
  const merged = await Promise.all(keys.map((key) => extended(key, offered)));
  if (merged.every((key, index) => key === keys[index])) return undefined;

  const packets = Buffer.concat(merged.map((key) => key.write()));
  if (!keyring.toString().match(ARMORED)) return packets;
  const { armor, enums } = await import('openpgp');
  // The gpgv of older systems wants the checksum line.
  return Buffer.from(armor(enums.armor.publicKey, packets, undefined, undefined, undefined, true));
}

async function extended(key: Key, offered: Key[]): Promise<Key> {
  let best = key;
  for (const copy of offered.filter((each) => each.getFingerprint() === key.getFingerprint())) {
    const updated = await best.update(copy.toPublic());
    if ((await endOf(updated)) > (await endOf(best))) best = updated;
  }
  return best;
}

/** When the key expires. Infinity if it never does, or if it is invalid in a way that renewal cannot fix. */
async function endOf(key: Key): Promise<number> {
  return Number((await key.getExpirationTime()) ?? Infinity);
}

/** Empty for content that is not OpenPGP, such as a keybox or a proxy's error page. Such a file is left to apt. */
async function keysIn(content: Buffer): Promise<Key[]> {
  // Imported on demand: openpgp is large, and most clusters never need it.
  const { readKeys } = await import('openpgp');
  const blocks = content.toString().match(ARMORED);
  try {
    if (!blocks) return await readKeys({ binaryKeys: content });
    return (await Promise.all(blocks.map((armoredKeys) => readKeys({ armoredKeys })))).flat();
  } catch {
    return [];
  }
}
