// Runs the built `belay inventory` on each file in $INVENTORY_SAMPLES that has a NAME.expected.json beside it.
import { readdirSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { describe, expect, it } from 'vitest';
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
