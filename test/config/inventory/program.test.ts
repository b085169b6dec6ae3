import { describe, expect, it } from 'vitest';
import { runProgram } from '../../../src/config/inventory/ansible/program.ts';
import { readInventory } from '../../../src/config/inventory/index.ts';
import { read, refusalOf, written } from './support.ts';

const script = (body: string) => written(`#!/bin/sh\n${body}\n`, 'hosts', 0o755);

describe('a dynamic inventory', () => {
  it('is asked once if it gives _meta', async () => {
    const path = script(`[ "$1" = --list ] && echo '{"etcd": ["e1"], "_meta": {"hostvars": {}}}'`);
    expect((await readInventory(path)).hosts).toEqual([{ name: 'e1', address: 'e1', roles: ['etcd'] }]);
  });

  it('is otherwise asked about each host', async () => {
    const path = script(
      `[ "$1" = --list ] && echo '{"etcd": ["e1"]}' || echo '{"ansible_host": "'$2'.lan"}'`,
    );
    expect((await readInventory(path)).hosts).toMatchObject([{ address: 'e1.lan' }]);
  });

  it.each([
    ['echo hunter2 >&2; exit 3', '--list: exited with status 3'],
    ['echo hunter2', 'printed no JSON object'],
    ['read answer', 'exited with status 1'],
    ['exec yes hunter2', 'printed more than 16 MiB'],
  ])('is refused for `%s`', async (body, words) => {
    expect(await refusalOf(readInventory(script(body)))).toContain(words);
  });

  it('is given up on at its deadline', async () => {
    const path = script("trap '' TERM; exec sleep 600");
    expect(await refusalOf(runProgram(path, 200))).toContain('gave no answer');
  });

  it('is not run unless it is executable', async () => {
    expect(await refusalOf(read('#!/bin/sh\necho {}'))).toContain('chmod +x');
  });

  it('is not what an executable INI file is', async () => {
    expect((await readInventory(written('[etcd]\ne1', 'hosts', 0o755))).hosts).toHaveLength(1);
  });
});
