import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, it } from 'vitest';
import { OLD_FLAG, ROUTINE, nodeTable } from '../../domain/diagnosis/logs.ts';
import { NOISY_START, apiRefused, unit } from '../../domain/diagnosis/node-logs.ts';
import { journal } from '../../domain/diagnosis/wrappings.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-diagnose-'));
afterAll(() => rmSync(folder, { recursive: true }));

function diagnose(input: string | Buffer, ...words: string[]) {
  return spawnSync(process.execPath, ['dist/client/main.js', 'diagnose', ...words], {
    input,
    encoding: 'utf8',
  });
}

const LOG = journal([OLD_FLAG, ...ROUTINE]).join('\r\n');
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

describe('belay diagnose', () => {
  it.each([
    ['UTF-8 with a mark', Buffer.from(`\ufeff${LOG}`)],
    ['UTF-16 LE', utf16(`\ufeff${LOG}`)],
    ['UTF-16 BE', utf16(`\ufeff${LOG}`).swap16()],
    ['UTF-16 LE with no mark', utf16(LOG)],
    ['UTF-16 BE with no mark', utf16(LOG).swap16()],
  ])('reads %s', (_, bytes) => {
    const { status, stdout } = diagnose(bytes, '-o', 'json');
    expect(status).toBe(3);
    expect(JSON.parse(stdout).findings).toMatchObject([
      { id: 'flag-removed', severity: 'blocker', node: 'w7', seen: journal([OLD_FLAG]), count: 1 },
    ]);
  });

  it('reads a file, and lets none of its control characters through', () => {
    const file = join(folder, 'kubelet.log');
    writeFileSync(file, journal([`${OLD_FLAG} \x1b]0;title\x07 \\u001b[2J \x9b1m \u202e`]).join('\n'));
    const { status, stdout } = diagnose('', file);
    expect(status).toBe(3);
    expect(stdout).toContain('w7: the new version rejects an old flag');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  });

  it.each([
    ['nothing', '', 'No known failure'],
    ['an unknown failure', 'panic: the ledger is torn', 'the ledger is torn'],
    ['a warning', nodeTable(['w3', 'Ready,SchedulingDisabled', 'v1.33.1', '']).join('\n'), 'cordoned'],
  ])('exits 0 for %s', (_, log, words) => {
    expect(diagnose(log, '-')).toMatchObject({ status: 0, stdout: expect.stringContaining(words) });
  });

  it('names the component that failed first in an unknown log, and exits 0', () => {
    const log = [
      ...NOISY_START,
      unit(99, 'containerd[7]', 'containerd: the ledger is torn'),
      apiRefused(100),
    ];
    expect(diagnose(log.join('\n'))).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/cp4: containerd failed first[^]+first +Mar 04 .+ the ledger is torn/),
    });
    expect(JSON.parse(diagnose(log.join('\n'), '-o', 'json').stdout)).toMatchObject({
      findings: [],
      firstFailure: { component: 'containerd', node: 'cp4', line: log.at(-2) },
      telling: [log.at(-2)],
    });
  });

  it('shows no line of a noisy start that recovers', () => {
    expect(diagnose(NOISY_START.join('\n'))).toMatchObject({
      status: 0,
      stdout: 'No known failure in this log.\n',
    });
  });

  it.each([
    ['no such file', '', join(folder, 'absent')],
    ['is a folder', '', folder],
    ['is not UTF-8 or UTF-16 text', '', process.execPath],
    ['zcat', gzipSync(LOG), '-'],
  ])('exits 2 and says "%s"', (words, input, file) => {
    expect(diagnose(input, file)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    });
  });
});
