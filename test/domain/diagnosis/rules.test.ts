import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { diagnoseLines, explain } from '../../../src/domain/diagnosis/index.ts';
import { RULES, RULES_WITHOUT_LOG } from '../../../src/domain/diagnosis/rules/index.ts';
import {
  CRUN_KILL,
  FAILURES,
  HEALTHY,
  NO_SOCKET,
  REFUSAL,
  ROUTINE,
  nodeTable,
  type Failure,
} from './logs.ts';
import { WITH_NODE, WRAPPINGS, cutAt, journal, klog } from './wrappings.ts';

const amidRoutine = (lines: string[]) => [...ROUTINE, ...lines, ...Array<string[]>(8).fill(ROUTINE).flat()];
const logOf = ([, , message, times = 1]: Failure) => amidRoutine(Array<string>(times).fill(message));
const named = (lines: string[]) => diagnoseLines(lines).map(({ id, subject }) => [id, subject]);
const placed = (lines: string[]) => diagnoseLines(lines).map(({ id, node }) => [id, node]);

const TABLE = nodeTable(
  ['cp1', 'Ready', 'v1.33.7', 'cri-o://1.33.2'],
  ['w1', 'Ready', 'v1.33.7', 'containerd://1.7.24'],
  ['w2', 'NotReady', 'v1.33.7', 'cri-o://1.32.4'],
  ['w3', 'Ready,SchedulingDisabled', 'v1.32.9', 'cri-o://1.32.4'],
);
const IN_TABLE = [
  ['runtime-not-restarted', 'w2'],
  ['node-left-cordoned', 'w3'],
];

describe.each(Object.entries(WRAPPINGS))('as %s', (name, wrap) => {
  it('names every failure, its subject, and its node where the log has one', () => {
    for (const failure of FAILURES) {
      const [id, subject, message] = failure;
      const log = wrap(logOf(failure));
      expect.soft(named(log), message).toEqual([[id, subject]]);
      if (name in WITH_NODE) expect.soft(placed(log), message).toEqual([[id, 'w7']]);
    }
  });

  it('reads a table of nodes', () => {
    expect(placed(wrap(TABLE))).toEqual(IN_TABLE);
  });

  it('finds nothing in a healthy log', () => {
    for (const [what, lines] of Object.entries(HEALTHY)) {
      expect.soft(named(wrap(amidRoutine(lines))), what).toEqual([]);
    }
  });
});

describe('cut at any column', () => {
  const widths = Array.from({ length: 130 }, (_, index) => index + 3);

  it.each(FAILURES)('names %s about %s', (...failure) => {
    const [id, subject] = failure;
    const log = journal(klog(logOf(failure)));
    for (const width of widths) {
      expect(named(cutAt(width)(log)), `at ${width}`).toEqual([[id, subject]]);
      if (width >= 20) expect(placed(cutAt(width)(log)), `at ${width}`).toEqual([[id, 'w7']]);
    }
  });

  it('reads a table of nodes', () => {
    for (const width of widths.filter((width) => width >= 20)) {
      expect(placed(cutAt(width)(TABLE)), `at ${width}`).toEqual(IN_TABLE);
    }
  });
});

describe('the rules', () => {
  it('each have a test and a row in the manual', () => {
    const manual = readFileSync('docs/reference/diagnosis.md', 'utf8');
    const tested = new Set([...FAILURES, ...IN_TABLE].map(([id]) => id));
    expect(RULES.map(({ id }) => id).sort()).toEqual([...tested].sort());
    for (const { id } of RULES) expect(manual).toContain(`\`${id}\``);
  });

  it('explain a line that is pasted alone, even one that would have to repeat', () => {
    for (const [id, subject, message] of FAILURES) expect.soft(named([message])).toEqual([[id, subject]]);
  });

  it('put a cause before its consequence', () => {
    const ids = diagnoseLines(journal([NO_SOCKET, CRUN_KILL])).map(({ id }) => id);
    expect(ids).toEqual(['oci-runtime-switched', 'kubelet-before-runtime']);
  });

  it("do not take systemd's word that the kubelet has started", () => {
    expect(diagnoseLines(journal([NO_SOCKET, 'Started kubelet.service']))).toHaveLength(1);
  });

  it('do not end a failure with the recovery of another node or pod', () => {
    const other = 'Mar 04 09:15:09 w8 kubelet[3]: I0304 09:15:09.1 3 server.go:1287] "Started kubelet"';
    expect(diagnoseLines([...journal([NO_SOCKET]), other])).toHaveLength(1);
    expect(diagnoseLines([REFUSAL, 'pod/ledger-1 evicted'])).toHaveLength(1);
  });

  it('go by the last of two tables', () => {
    const later = nodeTable(
      ['w2', 'Ready', 'v1.33.7', 'cri-o://1.33.2'],
      ['w3', 'Ready', 'v1.33.7', 'cri-o://1.33.2'],
    );
    expect(diagnoseLines([...TABLE, ...later])).toEqual([]);
  });

  it('explain the five with or without a subject', () => {
    for (const [id, rule] of Object.entries(RULES_WITHOUT_LOG)) {
      expect(rule.id).toBe(id);
      expect(JSON.stringify(rule.explain())).not.toContain('undefined');
    }
    expect(explain('oci-runtime-missing', '/opt/runc').remedy).toContain('/opt/runc');
    expect(explain('oci-runtime-switched', '/run/runc').cause).toContain('made by crun');
  });
});
