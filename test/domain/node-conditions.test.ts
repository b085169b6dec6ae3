import { describe, expect, it } from 'vitest';
import { asEvidence, relevantLines } from '../../src/domain/diagnosis/evidence.ts';
import { drainVerdict } from '../../src/domain/drain/drain.ts';
import { reportProblem, nodeBoundPodProblem, syncProblem } from '../../src/domain/proof/proof.ts';
import { slotProblem } from '../../src/domain/rollout/max-unavailable.ts';
import { node, pod } from './support/cluster-states.ts';

describe('a drain', () => {
  const daemon = { kind: 'DaemonSet', name: 'agent' };
  it.each([
    [{}, false, 'evict'],
    [{ mirror: true }, false, 'stays'],
    [{ controller: daemon }, false, 'stays'],
    [{ controller: daemon }, true, 'unmanaged'],
    [{ controller: undefined }, false, 'unmanaged'],
    [{ controller: undefined, finished: true }, false, 'evict'],
  ])("follows kubectl's rules for %j (owner gone: %s)", (fields, ownerIsGone, verdict) => {
    expect(drainVerdict(pod('a', fields), ownerIsGone)).toBe(verdict);
  });
});

describe('maxUnavailable', () => {
  const down = (name: string) => node(name, '1.33.4', { ready: false });

  it('counts nodes that are down, and those ahead at the gate', () => {
    const nodes = [node('w1'), node('w2'), down('w3')];
    expect(slotProblem('w1', nodes, ['w1', 'w2'], 2)).toBeUndefined();
    expect(slotProblem('w2', nodes, ['w1', 'w2'], 2)?.message).toMatch(/w1.*w3/);
  });

  it('costs nothing for a node that is out already', () => {
    expect(slotProblem('w1', [down('w1'), down('w2')], [], 1)).toBeUndefined();
  });

  it('never covers a second control plane', () => {
    expect(slotProblem('cp1', [node('cp1'), down('cp2')], [], 9)?.message).toContain('cp2');
  });
});

describe('a proof', () => {
  const kubelet = { version: '1.34.3', instance: '2', startedAtMs: 5000, healthy: true };

  it('does not take a Ready that is older than the kubelet', () => {
    const posted = (statusPostedAtMs: number) => node('w1', '1.34.3', { statusPostedAtMs });
    expect(reportProblem(posted(4000), 6000, kubelet)?.message).toContain('no status');
    expect(reportProblem(posted(6000), 4000, kubelet)?.message).toContain('lease');
    expect(reportProblem(posted(6000), 6000, kubelet)).toBeUndefined();
  });

  it("follows a DaemonSet through its pod's replacement", () => {
    const nodeBoundPod = { kind: 'DaemonSet', namespace: 'shop', name: 'agent' } as const;
    const controller = { kind: 'DaemonSet', name: 'agent' };
    const crashing = pod('agent-1', { controller, ready: false, notReadyReason: 'CrashLoopBackOff' });
    expect(nodeBoundPodProblem(nodeBoundPod, [crashing], [])?.message).toContain('CrashLoopBackOff');
    expect(nodeBoundPodProblem(nodeBoundPod, [crashing, pod('agent-2', { controller })], [])).toBeUndefined();
  });

  it('does not take a ready pod whose containers have been removed', () => {
    const nodeBoundPod = { kind: 'static pod', namespace: 'shop', name: 'a' } as const;
    const pods = [pod('a', { mirror: true, containerIds: ['old'] })];
    expect(nodeBoundPodProblem(nodeBoundPod, pods, ['new'])).toBeDefined();
    expect(nodeBoundPodProblem(nodeBoundPod, pods, ['old'])).toBeUndefined();
  });

  it('wants the very container that runs to be the one reported ready', () => {
    const components = [{ name: 'etcd', containerId: 'new', version: '3.5.16', healthy: true }];
    const mirror = (id: string) => [pod('etcd', { mirror: true, containerIds: [id] })];
    expect(syncProblem(components, mirror('old'))).toBeDefined();
    expect(syncProblem(components, mirror('new'))).toBeUndefined();
  });
});

describe('evidence', () => {
  it.each([
    'token abcdef.0123456789abcdef refused',
    'https://user:0123456789abcdef@mirror.invalid/x',
    'bearer eyJ0123456789abcdef.0123456789abcdef.0123456789abcdef',
    '-----BEGIN RSA PRIVATE KEY-----\n0123456789abcdef',
  ])('holds no secret: %s', (line) => {
    expect(asEvidence(line)).not.toContain('0123456789abcdef');
  });

  it('shows the line of a crash loop once, and no chatter', () => {
    const log = ['starting', 'error: try 1 failed', 'starting', 'error: try 2 failed'];
    expect(relevantLines(log)).toEqual(['error: try 2 failed']);
  });
});
