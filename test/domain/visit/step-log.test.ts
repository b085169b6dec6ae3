import { expect, it } from 'vitest';
import { fitForHistory } from '../../../src/domain/visit/step-log.ts';

const BEGIN = '-----BEGIN EC PRIVATE KEY-----';
const BODY = 'Ab+/'.repeat(16);

it.each([
  ['is whole', [BEGIN, BODY, 'Ab==', '-----END EC PRIVATE KEY-----']],
  ['is cut after a line', [BEGIN, BODY]],
  ['is encrypted and cut', [BEGIN, 'Proc-Type: 4,ENCRYPTED', 'DEK-Info: AES-128-CBC,00', '', BODY]],
  ['is cut within a line', [BEGIN, BODY, BODY.slice(0, 30)]],
])('keeps nothing of a private key that %s, and keeps the error after it', (_, key) => {
  const { entries } = fitForHistory({
    entries: [{ what: 'hook', log: ['$ cat', ...key, 'error: no space'] }],
  });
  expect(entries[0].log).toEqual(['$ cat', '[redacted]', 'error: no space']);
});
