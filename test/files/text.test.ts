import { expect, it } from 'vitest';
import { decodeText } from '../../src/files/text.ts';

const utf16 = (text: string) => Buffer.from(text, 'utf16le');

it.each([
  ['UTF-8 with a byte order mark and CRLF', Buffer.from('\ufeffa\r\né')],
  ['UTF-16 LE with CR', utf16('\ufeffa\ré')],
  ['UTF-16 BE', utf16('\ufeffa\né').swap16()],
  ['UTF-16 LE with no mark', utf16('a\né')],
  ['UTF-16 BE with no mark', utf16('a\né').swap16()],
])('decodes %s', (_, bytes) => expect(decodeText(bytes)).toBe('a\né'));

it('takes the zeros that a crash leaves at the start of a log for UTF-8', () => {
  expect(decodeText(Buffer.from('\0\0\0\0ab'))).toBe('\0\0\0\0ab');
});
