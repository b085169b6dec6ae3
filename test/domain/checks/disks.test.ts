import { expect, it } from 'vitest';
import { GIB, inspected, place, reportFor } from '../support/planned-nodes.ts';

it.each(['https://127.0.0.1:6443', 'https://balancer'])(
  "counts the room for etcd's snapshot where the kubelet asks %s",
  (kubeletServer) => {
    const conditions = { etcd: { bytesOnDisk: 4 * GIB }, places: [place('state', { freeBytes: 2 * GIB })] };
    const nodes = ['cp1', 'cp2'].map((name) => inspected(name, conditions, { kubeletServer }));
    const full = reportFor(nodes).findings.filter(({ id }) => id === 'disk-too-full');
    expect(full.map(({ node }) => node)).toEqual(['cp1']);
  },
);
