import { describe, expect, it } from 'vitest';
import { readChecksum } from '../../../src/drivers/artifacts/checksum-file.ts';

const HASH = 'ab'.repeat(32);
const OTHER = 'cd'.repeat(32);

const read = (content: string | Buffer): string => readChecksum(Buffer.from(content), 'runc.amd64', 'sums');

describe('a checksum file', () => {
  it.each([
    ['a bare hash', HASH],
    ['upper case, a byte order mark and CRLF', `\uFEFF${HASH.toUpperCase()}\r\n`],
    ['UTF-16', Buffer.from(`\uFEFF${HASH}\r\n`, 'utf16le')],
    ['a name', `${HASH}  runc.amd64\n`],
    ['a path in binary mode', `${HASH} *./out/runc.amd64\n`],
    ['the name of standard input', `${HASH}  -\n`],
    ["BSD's form", `SHA256 (runc.amd64) = ${HASH}\n`],
    ['a signed list', `-----BEGIN PGP SIGNED MESSAGE-----\n\n${OTHER}  runc.arm64\n${HASH}  runc.amd64\n`],
  ])('may hold %s', (_, content) => {
    expect(read(content)).toBe(HASH);
  });

  it.each([
    ['nothing', ''],
    ['a web page', '<html>Sign in</html>'],
    ['a cut hash', HASH.slice(1)],
    ['a SHA-512', HASH + OTHER],
    ["another file's hash", `${HASH}  runc.arm64`],
  ])('is refused when it holds %s', (_, content) => {
    expect(() => read(content)).toThrow('sums holds no SHA-256 checksum for runc.amd64');
  });

  it('is refused when it contradicts itself', () => {
    expect(() => read(`${HASH}  runc.amd64\n${OTHER}  runc.amd64`)).toThrow('more than one');
  });
});
