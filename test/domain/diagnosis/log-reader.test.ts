import { describe, expect, it } from 'vitest';
import { LogReader } from '../../../src/domain/diagnosis/index.ts';
import { CRUN_KILL, OLD_FLAG, ROUTINE } from './logs.ts';
import { ansible, cutAt, journal, klog } from './wrappings.ts';

function read(text: string, pieceLength = text.length) {
  const reader = new LogReader();
  for (let at = 0; at < text.length; at += pieceLength) reader.push(text.slice(at, at + pieceLength));
  return reader.end();
}

describe('the log reader', () => {
  it('gives the same report however the text is cut into pieces', () => {
    const log = cutAt(70)(journal([CRUN_KILL, OLD_FLAG, CRUN_KILL])).join('\r\n');
    expect(read(log).findings.map(({ count }) => count)).toEqual([2, 1]);
    for (const length of [1, 2, 7, 71]) expect(read(log, length)).toEqual(read(log));
  });

  it('counts a failure once, wherever it stands in an endless line', () => {
    for (let place = 30_600; place < 33_000; place += 13) {
      const { findings } = read(`${'.'.repeat(place)} ${OLD_FLAG} ${'.'.repeat(40_000)}`);
      expect(findings).toMatchObject([{ subject: '--cni-cache-dir', count: 1 }]);
      expect(findings[0]?.seen[0]).toContain('unknown flag: --cni-cache-dir');
    }
  });

  it('shows a wrapped line whole', () => {
    const line = journal([OLD_FLAG]);
    expect(read(cutAt(33)(line).join('\n')).findings[0]?.seen).toEqual(line);
  });

  it('takes an escaped line break for the end of a word', () => {
    const log = ansible([OLD_FLAG, 'see the usage']).join('\n');
    expect(read(log).findings[0]?.subject).toBe('--cni-cache-dir');
  });

  it("forgets Ansible's host at the next task", () => {
    const log = [...ansible(ROUTINE), 'TASK [Next] ****', ...klog([OLD_FLAG])];
    expect(read(log.join('\n')).findings[0]).not.toHaveProperty('node');
  });

  it('redacts secrets, wrapped ones too', () => {
    for (const message of [OLD_FLAG, 'join failed']) {
      const line = journal([`${message} with abcdef.0123456789abcdef at https://me:hunter2@a.example`]);
      for (let width = 20; width < 120; width += 1) {
        const report = JSON.stringify(read(cutAt(width)(line).join('\n')));
        expect(report).toContain('[redacted]');
        expect(report).not.toMatch(/0123|hunter2/);
      }
    }
  });

  it('shows the telling lines of an unknown failure, past a crash loop', () => {
    const loop = Array.from({ length: 500 }, (_, round) => `start ${round} failed after ${round} ms`);
    const { findings, telling } = read(
      journal(['panic: the ledger is torn', ...loop, ...ROUTINE]).join('\n'),
    );
    expect(findings).toEqual([]);
    expect(telling).toEqual(journal(['panic: the ledger is torn', 'start 499 failed after 499 ms']));
  });

  it('sees no trouble in a quiet log', () => {
    const log = [...ROUTINE, 'FLAG: --fail-swap-on="true"', 'w7 : ok=4 failed=0'];
    expect(read(log.join('\n'))).toEqual({ findings: [], telling: [], truncated: false });
  });

  it('says so when there is too much to keep, and still names another failure', () => {
    const flood = Array.from({ length: 6000 }, (_, index) => `${OLD_FLAG}-${index}`);
    const { findings, truncated } = read(journal([...flood, CRUN_KILL]).join('\n'));
    expect(truncated).toBe(true);
    expect(findings[0]?.id).toBe('oci-runtime-switched');
  });
});
