import { describe, expect, it } from 'vitest';
import { planDocument } from '../../../src/client/render/documents.ts';
import { planMarkdown } from '../../../src/client/render/markdown.ts';
import { planLines } from '../../../src/client/render/plan.ts';
import { toJson } from '../../../src/client/render/screen.ts';
import { widthOf } from '../../../src/client/render/text.ts';
import type { Finding } from '../../../src/domain/findings/finding.ts';
import type { PlanReport } from '../../../src/domain/plan/report.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { planOf, textOf } from '../views.ts';

const spec = { ...DEFAULT_SPEC, to: '1.34.3', maxUnavailable: 3 };
const gap: Finding = {
  id: 'api-gap',
  severity: 'warning',
  message: 'the API has a gap',
  remedy: 'pick a quiet time',
};

function onNodes(amount: number, message: (node: string) => string): Finding[] {
  return Array.from({ length: amount }, (_, index) => `w${index + 1}`).map((node) => ({
    id: 'node-denied',
    severity: 'blocker',
    node,
    message: message(node),
    remedy: 'allow sudo -n',
  }));
}

function reportOf(findings: Finding[], workers = 40): PlanReport {
  return { plan: planOf(workers), findings, finished: ['w0'] };
}

describe('a plan', () => {
  it('shows the order, shared changes once, and blockers first', () => {
    const report = reportOf([gap, ...onNodes(40, () => 'sudo wants a password')]);
    expect(textOf(planLines(report, spec, 'https://api:6443', 80))).toMatchInlineSnapshot(`
      "prod  1.33.4 → 1.34.3  https://api:6443

      1. control-plane  1 node
         cp1  etcd snapshot
              control plane 1.33.4 → 1.34.3
              kubelet 1.33.4 → 1.34.3

      2. workers  40 nodes, 3 at a time
         w1, w2, w3, w4, w5, w6 and 34 more  kubelet 1.33.4 → 1.34.3

      Already on 1.34.3 and left alone: w0

      Findings
        blocker  w1, w2, w3, w4, w5 and 35 more: sudo wants a password (node-denied)
                 → allow sudo -n
        warning  the API has a gap
                 → pick a quiet time

      ✗ 40 blockers in the way. No node has been changed."
    `);
  });

  it('names no version for the nodes that it leaves alone if none was asked for, since theirs may differ', () => {
    const text = textOf(planLines(reportOf([]), DEFAULT_SPEC, 'https://api:6443', 80));
    expect(text).toContain('Already as wanted and left alone: w0');
  });

  it('suits a ticket as Markdown, in which words from the cluster stay words', () => {
    const hostile = { ...gap, node: 'w1', message: '<b>|[x](http://x.invalid) @all\n# h', ignored: true };
    const forecast = {
      moves: { w1: ['shop/a'] },
      irreversible: ['the evictions'],
      noReturn: ['the start of cp1'],
      durationMs: 300_000,
    };
    expect(textOf(planMarkdown({ ...reportOf([hostile], 2), forecast }, spec, 'the lab')))
      .toMatchInlineSnapshot(`
      "# prod: 1.33.4 → 1.34.3

      Ready to upgrade 3 nodes, with 1 warning. Reached through the lab.

      ## Order

      | Phase | Nodes | Changes |
      | --- | --- | --- |
      | 1. control-plane | cp1 | etcd snapshot; control plane 1.33.4 → 1.34.3; kubelet 1.33.4 → 1.34.3 |
      | 2. workers, 2 at a time | w1, w2 | kubelet 1.33.4 → 1.34.3 |

      Left alone: w0.

      ## What it costs

      - It takes about 5m.
      - What cannot be undone: the evictions.
      - The point of no return is the start of cp1.

      | Node | Pods that move |
      | --- | --- |
      | w1 | shop/a |

      ## Findings

      | Severity | Id | Nodes | Finding | Remedy |
      | --- | --- | --- | --- | --- |
      | blocker, overridden | api-gap | w1 | \\<b\\>\\|\\[x\\](http\\://x.invalid) \\@all \\# h | pick a quiet time |"
    `);
  });

  it('stays short when thousands of nodes each have words of their own', () => {
    const report = reportOf(
      onNodes(5000, (node) => `no route to ${node}`),
      5000,
    );
    const text = textOf(planLines(report, spec, '', 80));
    expect(text.split('\n').length).toBeLessThan(30);
    expect(text).toContain('4995 more like this');
    expect(text.match(/allow sudo/g)).toHaveLength(1);
  });

  it('fits a narrow window', () => {
    const lines = planLines(reportOf([gap]), spec, 'https://api:6443', 44);
    expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(44);
  });

  it('says so when there is nothing to do', () => {
    const report = { ...reportOf([]), plan: { ...planOf(0), phases: [] } };
    expect(textOf(planLines(report, spec, '', 80))).toContain('No node needs upgrading.');
  });

  it('keeps its JSON shape', () => {
    expect(JSON.parse(toJson(planDocument(reportOf([gap], 1), spec)))).toEqual({
      cluster: { name: 'prod', uid: 'uid' },
      purpose: 'upgrade',
      from: '1.33.4',
      to: '1.34.3',
      maxUnavailable: 3,
      findings: [gap],
      nodes: [
        {
          name: 'cp1',
          address: '192.0.2.1',
          role: 'control-plane',
          phase: 'control-plane',
          kubeletVersion: '1.33.4',
          changes: ['etcd snapshot', 'control plane 1.33.4 → 1.34.3', 'kubelet 1.33.4 → 1.34.3'],
        },
        {
          name: 'w1',
          address: '192.0.2.2',
          role: 'worker',
          phase: 'workers',
          kubeletVersion: '1.33.4',
          changes: ['kubelet 1.33.4 → 1.34.3'],
        },
      ],
      finished: ['w0'],
    });
  });
});
