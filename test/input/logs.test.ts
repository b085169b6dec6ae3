import { describe, expect, it } from 'vitest';
import { readLog } from '../../src/client/log-input.ts';
import { clip, fit, paint, paragraph, printable, widthOf } from '../../src/client/render/text.ts';
import { asEvidence, relevantLines } from '../../src/domain/diagnosis/evidence.ts';
import { LogReader } from '../../src/domain/diagnosis/index.ts';
import { FAILURES, ROUTINE } from '../domain/diagnosis/logs.ts';
import { journal, WRAPPINGS } from '../domain/diagnosis/wrappings.ts';
import { damaged, saved, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

async function reportOn(pieces: Iterable<string> | AsyncIterable<string>) {
  const reader = new LogReader();
  for await (const piece of pieces) reader.push(piece);
  return reader.end();
}

describe('a log', () => {
  function logOf(dice: Dice) {
    const [id, subject, message, times = 1] = dice.pick(FAILURES);
    const routine = () => dice.list(0, 3, () => dice.pick(ROUTINE));
    return { id, subject, lines: [...routine(), ...Array(times).fill(message)] };
  }

  it('names its failure however it is saved', async () => {
    const write = scratch();
    await forAll(50, logOf, async ({ id, subject, lines }, dice) => {
      const { findings } = await reportOn(readLog(write('log', saved(dice, journal(lines).join('\n')))));
      expect(findings.map((finding) => [finding.id, finding.subject])).toEqual([[id, subject]]);
    });
  });

  it('gives one report wherever it is cut, however it is wrapped and damaged', () =>
    forAll(
      80,
      (dice) => {
        const lines = dice.pick(Object.values(WRAPPINGS))([...logOf(dice).lines, ...logOf(dice).lines]);
        return damaged(dice, lines.join(dice.pick(['\n', '\r\n', '\r'])));
      },
      async (text, dice) => expect(await reportOn(dice.cut(text, 40))).toEqual(await reportOn([text])),
    ));
});

describe('evidence', () => {
  const LETTERS = 'abcdefghijklmnopqrstuvwxyz0123456789';

  /** Each holds `hunter2`. */
  function secretOf(dice: Dice): string {
    const some = (length: number) => dice.text(LETTERS, length, length);
    return dice.pick([
      `eyJ${some(12)}.${some(9)}hunter2.${some(9)}hunter2`,
      `${some(6)}.hunter2${some(9)}`,
      `https://${dice.pick(['me', '', 'me@example.test'])}:${dice.text('a:@!%', 0, 3)}hunter2@example.test/v2`,
      `{"auth":${dice.pick(['', ' '])}"hunter2="}`,
      `${some(dice.int(20, 90))}hunter2${dice.text(`${LETTERS}+/`, 100, 500)}==`,
      [
        '-----BEGIN EC PRIVATE KEY-----',
        ...dice.list(1, 9, () => `${some(57)}hunter2`),
        dice.pick(['', '-----END EC PRIVATE KEY-----']),
      ].join(dice.pick([' ', '\\n'])),
    ]);
  }

  it('holds no secret, wherever that stands in a line', () =>
    forAll(
      300,
      (dice) => `${'word '.repeat(dice.int(0, 90))}${dice.pick(['', 'a=', '"'])}${secretOf(dice)} failed`,
      async (line) => {
        expect(asEvidence(line)).not.toContain('hunter');
        expect(asEvidence(line).length).toBeLessThanOrEqual(401);
        expect(JSON.stringify(await reportOn([line]))).not.toContain('hunter');
      },
    ));

  it('holds no line of a private key that a program printed, and keeps what follows it', () =>
    forAll(
      50,
      (dice) => dice.list(1, 25, () => `${dice.text(`${LETTERS}+/`, 57, 57)}hunter2`),
      (body, dice) => {
        const key = ['-----BEGIN RSA PRIVATE KEY-----', ...body, '-----END RSA PRIVATE KEY-----'];
        const lines = relevantLines(dice.pick([journal, (same: string[]) => same])([...key, 'giving up']));
        expect(lines.join('\n')).not.toContain('hunter2');
        expect(lines.at(-1)).toContain('giving up');
      },
    ));

  it('keeps paths, images and addresses whole', () => {
    const words = [
      '/var/lib/kubelet/pki',
      'registry.example.test/pause:3.10',
      'https://192.0.2.1:6443/a@b',
      'v1.34.3',
    ];
    return forAll(
      50,
      (dice) => dice.list(1, 9, () => dice.pick(words)).join(' '),
      (line) => expect(asEvidence(line)).toBe(line),
    );
  });
});

describe('text for a terminal', () => {
  const VISIBLE = ['a', 'word', ' ', '漢', '😀', 'e\u0301'];
  const SEQUENCES = ['\x1b[1;31m', '\x9b2J', '\x1b]0;title\x07', '\x1bP1$r\x1b\\', '\x1bc', '\u202e', '\0'];

  it('loses its escape sequences and nothing else', () =>
    forAll(
      200,
      (dice) => dice.list(0, 12, () => dice.pick([...VISIBLE, ...SEQUENCES])),
      (pieces) =>
        expect(printable(pieces.join(''))).toBe(pieces.filter((each) => VISIBLE.includes(each)).join('')),
    ));

  it('holds no control character, whatever is left of a sequence', () =>
    forAll(
      300,
      (dice) => dice.text([...SEQUENCES.join(''), '\r', '\n', '\x85', '\u2028'], 0, 20),
      (text) => expect(paint([text], false)).not.toMatch(/[\p{Cc}\p{Bidi_Control}\u2028]/u),
    ));

  it('is cut, padded and wrapped to its width', () =>
    forAll(
      150,
      (dice) => ({ line: dice.list(0, 3, () => dice.text(VISIBLE, 0, 9)), width: dice.int(0, 30) }),
      ({ line, width }) => {
        expect(widthOf(clip(line, width))).toBeLessThanOrEqual(width);
        expect(widthOf(fit(line, width))).toBe(width);
        const rows = paragraph([], line.join(''), width).map((row) => row.join(''));
        expect(rows.join(' ')).toBe(line.join(''));
        expect(rows.filter((row) => row.includes(' ') && widthOf([row]) > width)).toEqual([]);
      },
    ));
});
