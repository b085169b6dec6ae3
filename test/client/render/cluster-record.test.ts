import { expect, it } from 'vitest';
import { clusterRecordDocument, clusterRecordLines } from '../../../src/client/render/cluster-record.ts';
import { paint } from '../../../src/client/render/text.ts';
import { node } from '../../domain/support/cluster-states.ts';

const recordOf = (maintenance?: string) => ({
  cluster: { uid: 'u', name: 'shop' },
  lease: { upgradeId: 'id', to: '1.33.4', maintenance, startedBy: 'ann@desk', reserved: [] },
  nodes: [
    node('w1', '1.33.4'),
    node('w2', '1.33.1'),
    node('w3', '1.33.4', { isAvoided: true }),
    node('w4', '1.33.4', { unschedulable: true, markedBy: 'id' }),
  ],
});
const statesIn = (record) => clusterRecordDocument(record).nodes.map(({ state }) => state);

it("judges the nodes of an upgrade by their kubelet's version", () => {
  expect(statesIn(recordOf())).toEqual(['on-target', 'waiting', 'waiting', 'half-done']);
});

it('judges the nodes of maintenance by their marks alone', () => {
  const record = recordOf('patch');
  expect(statesIn(record)).toEqual(['unknown', 'unknown', 'waiting', 'half-done']);
  const text = clusterRecordLines(record, 120, 0).map((line) => paint(line, false));
  expect(text).toContainEqual(expect.stringMatching(/^w1 .* done or not begun$/));
});
