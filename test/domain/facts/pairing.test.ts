import { expect, it } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import { pairUp, type SeenHost } from '../../../src/domain/facts/pairing.ts';
import { node } from '../support/cluster-states.ts';

const nodeOn = (name: string, machineId: string, bootId = `boot of ${name}`) =>
  node(name, '1.33.4', { machineId, bootId });

function host(name: string, machineId: string, bootId = '', isEtcdOnly = false): SeenHost {
  return { name, address: `${name}.invalid`, isEtcdOnly, ids: { machineId, bootId } };
}

function silent(name: string, address: string): SeenHost {
  return {
    name,
    address,
    isEtcdOnly: false,
    error: new BelayError('unreachable', 'silent', { id: 'ssh-unreachable' }),
  };
}

function outcome(...args: Parameters<typeof pairUp>) {
  const { partners, findings } = pairUp(...args);
  return [
    ...[...partners].map(
      ([name, partner]) => `${name}: ${typeof partner === 'string' ? partner : partner.details.id}`,
    ),
    ...findings.map(({ severity, node, id }) => `${severity} ${node}: ${id}`),
  ];
}

it('goes by the machine, even where the names say the opposite and a kubelet is down since a reboot', () => {
  const hosts = [host('w1', 'b', 'new boot'), host('w2', 'a', 'boot of w1')];
  expect(outcome([nodeOn('w1', 'a'), { ...nodeOn('w2', 'b'), ready: false }], hosts)).toEqual([
    'w1: w2',
    'w2: w1',
  ]);
});

it.each(['cloned', ''])('tells machines whose id is %j apart by their boot', (id) => {
  const hosts = [host('x', id, 'boot of w2'), host('y', id, 'boot of w1')];
  expect(outcome([nodeOn('w1', id), nodeOn('w2', id)], hosts)).toEqual(['w1: y', 'w2: x']);
});

it("does not give a clone's Node the only clone that answers", () => {
  const nodes = [nodeOn('w1', 'cloned'), nodeOn('w2', 'cloned')];
  expect(outcome(nodes, [host('x', 'cloned', 'boot of w2')])).toEqual(['w1: node-without-host', 'w2: x']);
});

it.each([true, false])('does not take a clone that is no Node for a silent host (Ready: %s)', (ready) => {
  const hosts = [host('etcd1', 'cloned', 'its own boot', true), silent('cp1', '192.0.2.9')];
  expect(outcome([{ ...nodeOn('cp1', 'cloned'), ready }], hosts)).toEqual(['cp1: ssh-unreachable']);
});

it('pairs nothing on no evidence', () => {
  expect(outcome([nodeOn('w1', '', '')], [host('w1', '')])).toEqual([
    'w1: node-without-host',
    'warning w1: host-without-node',
  ]);
});

it('reports both sides that are left over, but no host that only runs etcd', () => {
  const hosts = [host('w1', 'other'), host('etcd1', 'e', '', true), silent('gone', '192.0.2.9')];
  expect(outcome([nodeOn('w1', 'a')], hosts)).toEqual([
    'w1: node-without-host',
    'warning w1: host-without-node',
    'warning gone: ssh-unreachable',
  ]);
});

it('gives a Node the failure of the silent host at its address, once', () => {
  expect(outcome([nodeOn('w1', 'a')], [silent('x', 'w1.invalid')])).toEqual(['w1: ssh-unreachable']);
});

it('uses one of two entries for a machine, and neither of two Nodes for one', () => {
  const twice = [host('x', 'a', 'boot'), host('y', 'a', 'boot')];
  expect(outcome([nodeOn('w1', 'a', 'boot')], twice)).toEqual(['w1: x', 'warning y: host-without-node']);
  const nodes = [nodeOn('old', 'a', 'boot'), nodeOn('new', 'a', 'boot')];
  expect(outcome(nodes, twice.slice(0, 1))).toEqual(['old: node-ambiguous', 'new: node-ambiguous']);
});

it('advises new machine ids, and no deletion, where Nodes that look alike are all Ready', () => {
  const nodes = [nodeOn('w1', 'a', 'boot'), nodeOn('w2', 'a', 'boot')];
  const { partners, findings } = pairUp(nodes, [host('x', 'a', 'boot'), host('y', 'a', 'boot')]);
  for (const name of ['w1', 'w2']) {
    const { remedy } = (partners.get(name) as BelayError).details;
    expect(remedy).toContain('its own /etc/machine-id');
    expect(remedy).not.toContain('kubectl delete');
  }
  expect(findings).toEqual([]);
});

it('names only the Node that is not Ready as one that may be deleted', () => {
  const nodes = [{ ...nodeOn('old', 'a', 'boot'), ready: false }, nodeOn('new', 'a', 'boot')];
  const { partners } = pairUp(nodes, [host('x', 'a', 'boot')]);
  expect((partners.get('new') as BelayError).details.remedy).toMatch(
    /^Not Ready: old\. If .*kubectl delete node/,
  );
});
