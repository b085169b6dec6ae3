import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';

import { loadAccess } from '../../src/config/settings.ts';
import { inventoryPaths } from '../../src/domain/spec.ts';

it('carries every inventory, in the order given', () => {
  const { inventory } = loadAccess({ inventory: ['b.ini', '/a.yml', 'c'] });
  expect(inventory && inventoryPaths(inventory)).toEqual([resolve('b.ini'), '/a.yml', resolve('c')]);
});

it('takes a list of inventories from belay.yaml', () => {
  const folder = mkdtempSync(join(tmpdir(), 'belay-inventories-'));
  const file = join(folder, 'belay.yaml');
  writeFileSync(file, 'inventory: [b.ini, a.yml]');
  const { inventory } = loadAccess({ file });
  expect(inventory && inventoryPaths(inventory)).toEqual([join(folder, 'b.ini'), join(folder, 'a.yml')]);
});

it('records one inventory as release 0.1.0 did, so that its upgrades read the same', () => {
  const stored = { path: '/hosts.ini', workingFolder: process.cwd() };
  expect(loadAccess({ inventory: ['/hosts.ini'] }).inventory).toStrictEqual(stored);
  expect(inventoryPaths(stored)).toEqual(['/hosts.ini']);
});
