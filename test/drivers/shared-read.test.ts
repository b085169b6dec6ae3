import { expect, it } from 'vitest';
import { sharedRead } from '../../src/drivers/shared-read.ts';

it('all who ask during a read share the next one, also where that read fails', async () => {
  const reads: { resolve; reject }[] = [];
  const ask = sharedRead(() => new Promise((resolve, reject) => reads.push({ resolve, reject })));
  const first = ask();
  await expect.poll(() => reads).toHaveLength(1);

  const later = [ask(), ask(), ask()];
  reads[0].reject(new Error('no answer'));
  await expect(first).rejects.toThrow('no answer');
  await expect.poll(() => reads).toHaveLength(2);
  reads[1].resolve('fresh');
  expect(await Promise.all(later)).toEqual(['fresh', 'fresh', 'fresh']);
  expect(reads).toHaveLength(2);
});
