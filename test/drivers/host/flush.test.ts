import { chmodSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { localNode } from './local-node.ts';

/** A node whose `sync` only notes its arguments. */
async function notingSync() {
  const node = await localNode((folder) => `PATH=${folder}/bin:$PATH`);
  mkdirSync(`${node.folder}/bin`);
  writeFileSync(`${node.folder}/bin/sync`, `#!/bin/sh\necho "$*" >>${node.folder}/calls\n`, { mode: 0o755 });
  const calls = () => readFileSync(`${node.folder}/calls`, 'utf8').replaceAll(node.folder, '').trim();
  return { ...node, calls };
}

it('flushes the files of a folder by name, and follows no link', async () => {
  const { folder, remote, calls } = await notingSync();
  mkdirSync(`${folder}/kept`);
  writeFileSync(`${folder}/kept/a`, '');
  symlinkSync('/nowhere', `${folder}/kept/link`);
  await remote.call(['flush', `${folder}/kept`]);
  expect(calls()).toBe('-d /kept/a');
});

it('flushes only the file that it writes and its name, which is whole and has the mode of its model', async () => {
  const { folder, remote, calls } = await notingSync();
  writeFileSync(`${folder}/like`, 'old');
  chmodSync(`${folder}/like`, 0o640);
  const content = `it's "$HOME" \\n %s\n\n`;
  await remote.write(`${folder}/new`, content, `${folder}/like`);
  expect(calls()).toMatch(/^-d \/new\.\d+\n-d \/$/);
  expect(readFileSync(`${folder}/new`, 'utf8')).toBe(content);
  expect(statSync(`${folder}/new`).mode & 0o777).toBe(0o640);
});
