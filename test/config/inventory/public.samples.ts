// Runs the built `belay inventory` on each file in $INVENTORY_SAMPLES that has a NAME.expected.json beside it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readInventory } from '../../../src/config/inventory/index.ts';
import { Router } from '../../../src/config/ssh/router.ts';
import { belayInventory, VARIANTS, written } from './support.ts';

const folder = process.env.INVENTORY_SAMPLES ?? '../shared/inventories';
const files = readdirSync(folder);
const textOf = (file: string) => readFileSync(join(folder, file), 'utf8');
const resultFor = (sample: string) => `${parse(sample).name}.expected.json`;
const samples = files.filter((file) => files.includes(resultFor(file)));

it('has a sample for every expected result', () => {
  expect(samples).not.toEqual([]);
  expect(samples.map(resultFor).sort()).toEqual(
    files.filter((file) => file.endsWith('.expected.json')).sort(),
  );
});

describe.each(samples)('%s', (sample) => {
  const expected = JSON.parse(textOf(resultFor(sample)));

  it.each(Object.entries(VARIANTS))('%s', (_, vary) => {
    const file = written({ [sample]: vary(textOf(sample)) }, sample);
    const { status, stdout, stderr } = belayInventory('-i', file, '-o', 'json');
    if (expected.hosts) {
      expect(status, stderr).toBe(0);
      expect(JSON.parse(stdout)).toEqual(expected);
      return;
    }
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toMatch(/:\d+: /);
    if (expected.ambiguous) {
      expect(stderr).toContain('ambiguous');
      expect(stderr).toContain(expected.ambiguous);
    }
  });
});

const cases = resolve(folder, '../cases/inventories');

describe.runIf(existsSync(cases))('the folders in ../cases/inventories', () => {
  async function loginsIn(name: string, ...sources: [string, ...string[]]) {
    const inventory = await readInventory(sources, join(cases, name));
    const router = new Router({ sshConfig: 'none' }, inventory);
    return inventory.hosts.map(({ name, roles }) => {
      const { user, address, port, jumpHost } = router.routeTo({ name, address: name });
      const via = jumpHost ? ` via ${jumpHost.user}@${jumpHost.address}` : '';
      return `${name} ${roles} ${user}@${address}:${port}${via}`;
    });
  }

  it('several-sources', async () => {
    expect(await loginsIn('several-sources', 'machines.ini', 'site-a/roles.ini')).toEqual([
      'head-a control-plane,etcd operator@192.0.2.11:2222',
      'work-a worker operator@192.0.2.21:22',
    ]);
  });

  it('jinja-bastion', async () => {
    expect(await loginsIn('jinja-bastion', 'hosts.ini')).toEqual([
      'cp1 control-plane,etcd root@192.0.2.11:22',
      'w1 worker root@192.0.2.21:22',
      'w2 worker root@192.0.2.22:22 via root@192.0.2.21',
      'w3 worker root@192.0.2.23:22 via root@192.0.2.21',
    ]);
  });

  it('templates-beside', async () => {
    expect(await loginsIn('templates-beside', '.')).toEqual([
      'head control-plane,etcd root@head:22',
      'work worker root@work:22',
    ]);
  });
});
