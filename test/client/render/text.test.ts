import { PassThrough } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { errorLines } from '../../../src/client/render/error.ts';
import { Screen, toJson } from '../../../src/client/render/screen.ts';
import { clip, labelled, printable, toned, widthOf } from '../../../src/client/render/text.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { textOf } from '../views.ts';

function printed(terminal: object, env: NodeJS.ProcessEnv): { text: string; live: boolean } {
  const stream = Object.assign(new PassThrough(), terminal);
  const screen = new Screen(stream as unknown as NodeJS.WriteStream, env);
  screen.say(toned('bad', 'fail\x1b[2Jed'));
  return { text: String(stream.read()), live: screen.live };
}

describe('text from a cluster', () => {
  it.each([
    ['colours and cursor moves', 'a\x1b[31m\x1b[2J\x1b[1;1Hb', 'ab'],
    ['a window title', 'a\x1b]0;title\x07b', 'ab'],
    ['a link', '\x1b]8;;file:///x\x1b\\a\x1b]8;;\x1b\\b', 'ab'],
    ['8-bit sequences', 'a\x9b2Jb', 'ab'],
    ['a cut-off sequence', 'ab\x1b', 'ab'],
    ['backspaces and bells', 'a\b\x07b', 'ab'],
    ['direction overrides', 'a\u202eb', 'ab'],
    ['line breaks', 'a\r\nb', 'a b'],
  ])('loses %s', (_, raw, clean) => {
    expect(printable(raw)).toBe(clean);
  });

  it('is kept whole in JSON, but escaped', () => {
    const document = { message: 'a\x1b[2J\x9b\u202e' };
    expect(toJson(document)).toMatch(/^[ -~\n]+$/);
    expect(JSON.parse(toJson(document))).toEqual(document);
  });
});

describe('wrapped advice', () => {
  const rowsOf = (text: string) =>
    textOf(labelled('next', [text], 40))
      .split('\n')
      .map((row) => row.slice(10));

  it('keeps each command on one line, so that it can be pasted', () => {
    expect(
      rowsOf('accept the loss: belay accept-loss shop/Deployment/uploads prod-1.34.3; then retry'),
    ).toEqual(['accept the loss:', 'belay accept-loss shop/Deployment/uploads prod-1.34.3;', 'then retry']);
    expect(rowsOf('halted on w1: belay retry w1 | belay skip w1')).toEqual([
      'halted on w1: belay retry w1 |',
      'belay skip w1',
    ]);
    expect(rowsOf('loosen the budget: kubectl -n shop describe pdb web')).toEqual([
      'loosen the budget:',
      'kubectl -n shop describe pdb web',
    ]);
  });

  it('breaks a sentence about belay like any other', () => {
    expect(rowsOf('none needed: belay restores it during the visit')).toEqual([
      'none needed: belay restores it',
      'during the visit',
    ]);
  });
});

describe('a screen', () => {
  const terminal = { isTTY: true, columns: 80, rows: 24 };

  it('is coloured and live in a terminal', () => {
    expect(printed(terminal, {})).toEqual({ text: '\x1b[31mfailed\x1b[0m\n', live: true });
  });

  it('stays live without colour under NO_COLOR', () => {
    expect(printed(terminal, { NO_COLOR: '1' })).toEqual({ text: 'failed\n', live: true });
  });

  it.each([
    ['a pipe', { isTTY: false }, {}],
    ['a dumb terminal', terminal, { TERM: 'dumb' }],
    ['a terminal with no size', { isTTY: true, columns: 0, rows: 0 }, {}],
  ])('is plain in %s', (_, stream, env) => {
    expect(printed(stream, env)).toEqual({ text: 'failed\n', live: false });
  });
});

describe('layout', () => {
  it('clips by the columns that characters take', () => {
    expect(textOf([clip(['節点節点節点'], 6)])).toBe('節点…');
    expect(widthOf(clip(['ab', toned('dim', 'cdef')], 4))).toBe(4);
  });

  it('wraps under a label and keeps a long path whole', () => {
    expect(textOf(labelled('seen', ['no file /var/lib/kubelet/config.yaml here'], 24)).split('\n')).toEqual([
      '  seen    no file',
      '          /var/lib/kubelet/config.yaml',
      '          here',
    ]);
  });
});

describe('an error', () => {
  it('shows evidence and remedy, and no stack, when it was expected', () => {
    const error = new BelayError('bad-input', 'one\ntwo', { seen: ['this'], remedy: 'Do that.' });
    expect(textOf(errorLines(error, 80))).toBe('error: one\n       two\n  seen    this\n  next    Do that.');
  });

  it('shows its stack when it is a bug', () => {
    expect(textOf(errorLines(new TypeError('oops'), 80))).toMatch(/^error: oops\n\s+at /);
  });
});
