import { describe, expect, it } from 'vitest';
import { diffLines, differencesOf } from '../../../src/domain/facts/differences.ts';
import { mergeThreeWay } from '../../../src/domain/facts/merge.ts';

const pod = (container: object, spec: object = {}) => ({
  spec: { containers: [{ name: 'dns', ...container }], ...spec },
});

describe('a merge', () => {
  it("takes the new manifest's changes, and keeps the site's edits and the server's defaults", () => {
    const base = pod({ image: 'r/dns:v1.0.0', memory: '170Mi' });
    const live = pod(
      { image: 'r/dns:v1.0.0', memory: '1Gi', pull: 'IfNotPresent' },
      { nodeSelector: { dns: 'here' } },
    );
    expect(mergeThreeWay(base, live, pod({ image: 'r/dns:v1.1.0', memory: '170Mi', port: 53 }))).toEqual({
      merged: pod(
        { image: 'r/dns:v1.1.0', memory: '1Gi', pull: 'IfNotPresent', port: 53 },
        { nodeSelector: { dns: 'here' } },
      ),
      conflicts: [],
    });
  });

  it('changes nothing the second time', () => {
    const [base, next] = [
      pod({ old: 1 }, { tolerations: [{ key: 'a' }] }),
      pod({ new: 2 }, { tolerations: [{ key: 'b' }] }),
    ];
    const { merged } = mergeThreeWay(
      base,
      pod({ old: 1, own: 3 }, { tolerations: [{ key: 'a' }, { key: 'own' }] }),
      next,
    );
    expect(merged).toEqual(pod({ own: 3, new: 2 }, { tolerations: [{ key: 'own' }, { key: 'b' }] }));
    expect(mergeThreeWay(base, merged, next)).toEqual({ merged, conflicts: [] });
  });

  it('leaves out what the site has removed, and keeps a sidecar that it has added', () => {
    const base = pod({ image: 'r/dns:v1.0.0', limit: '170Mi' });
    const live = { spec: { containers: [{ name: 'dns', image: 'r/dns:v1.0.0' }, { name: 'own' }] } };
    expect(mergeThreeWay(base, live, pod({ image: 'r/dns:v1.1.0', limit: '170Mi' })).merged).toEqual({
      spec: { containers: [{ name: 'dns', image: 'r/dns:v1.1.0' }, { name: 'own' }] },
    });
  });

  it("removes a named item with the server's defaults in it", () => {
    const { merged } = mergeThreeWay(
      { ports: [{ name: 'a' }] },
      { ports: [{ name: 'a', protocol: 'TCP' }] },
      { ports: [] },
    );
    expect(merged).toEqual({ ports: [] });
  });

  it('brings an image up to date that has missed an upgrade', () => {
    const manifest = pod({ image: 'r/dns:v1.1.0' }, { volumes: [{ name: 'a' }] });
    const live = (image: string) =>
      pod({ image, security: {} }, { volumes: [{ name: 'a' }, { name: 'own' }] });
    expect(mergeThreeWay(manifest, live('r/dns:v1.0.0'), manifest)).toEqual({
      merged: live('r/dns:v1.1.0'),
      conflicts: [],
    });
  });

  it('takes a null for a field that is not set', () => {
    const live = { metadata: { creationTimestamp: '2026-01-01T00:00:00Z' } };
    expect(mergeThreeWay({ metadata: { creationTimestamp: null } }, live, { metadata: {} })).toEqual({
      merged: live,
      conflicts: [],
    });
  });

  it('reports a field that both have changed, and takes the new value', () => {
    expect(mergeThreeWay(pod({ port: 1 }), pod({ port: 2 }), pod({ port: 3 }))).toEqual({
      merged: pod({ port: 3 }),
      conflicts: [{ path: 'spec.containers[dns].port', before: 2, after: 3 }],
    });
  });

  it.each([
    ['r/dns:v0.9.0', 0],
    ['r/dns:v1.2.0', 1],
    ['mirror:5000/dns:v1.0.0', 1],
    ['r/dns:v1.0.0@sha256:abc', 1],
  ])('finds in the live image %s %i conflicts', (image, conflicts) => {
    expect(
      mergeThreeWay(pod({ image: 'r/dns:v1.0.0' }), pod({ image }), pod({ image: 'r/dns:v1.1.0' })).conflicts,
    ).toHaveLength(conflicts);
  });

  it("keeps a ConfigMap's file that the site has edited, and replaces one that it has not", () => {
    const merge = mergeThreeWay(
      { data: { a: 'old', b: 'old' } },
      { data: { a: 'own', b: 'old' } },
      { data: { a: 'new', b: 'new' } },
    );
    expect(merge).toEqual({ merged: { data: { a: 'own', b: 'new' } }, conflicts: [] });
  });
});

describe('a comparison', () => {
  it("leaves out Kubernetes' own bookkeeping, and the order of named items", () => {
    const before = {
      metadata: { resourceVersion: '1' },
      status: { ready: 1 },
      items: [{ name: 'a' }, { name: 'b' }],
    };
    const after = {
      metadata: { resourceVersion: '2' },
      status: { ready: 2 },
      items: [{ name: 'b' }, { name: 'a' }],
    };
    expect(differencesOf(before, after)).toEqual([]);
  });

  it('shows no value of a variable, an argument or a file', () => {
    const holding = (value: string) => ({
      data: { file: value },
      ...pod({ env: [{ name: 'KEY', value }], args: [value], port: value.length }),
    });
    const lines = diffLines(differencesOf(holding('marker-1'), holding('marker-22')));
    expect(lines.join()).not.toContain('marker');
    expect(lines).toEqual(
      expect.arrayContaining(['- spec.containers[dns].port: 8', '+ data.file: (not shown)']),
    );
  });
});
