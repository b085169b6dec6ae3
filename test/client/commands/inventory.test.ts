import { describe, expect, it } from 'vitest';
import { belayInventory, written } from '../../config/inventory/support.ts';

const HOSTS = 'bastion\n[etcd]\ne1:2200 ansible_user=ops ansible_private_key_file=key\n[kube_node]\ne1\nw1';

describe('belay inventory', () => {
  it('prints a table', () => {
    expect(belayInventory('-i', written(HOSTS)).stdout.split('\n')).toEqual([
      'NAME  ADDRESS  PORT  USER  ROLES',
      'e1    e1       2200  ops   etcd,worker',
      'w1    w1       -     -     worker',
      '',
    ]);
  });

  it('prints only the documented fields as JSON, and warnings apart', () => {
    const file = written({ hosts: HOSTS, 'group_vars/all': 'ansible_ssh_common_args: "-J {{ gate }}"' });
    const { status, stdout, stderr } = belayInventory('-i', file, '-o', 'json');
    expect(status).toBe(0);
    expect(stderr).toMatch(/^warning: .*ansible_ssh_common_args uses the variable gate/);
    expect(JSON.parse(stdout)).toEqual({
      hosts: [
        { name: 'e1', address: 'e1', port: 2200, user: 'ops', roles: ['etcd', 'worker'] },
        { name: 'w1', address: 'w1', roles: ['worker'] },
      ],
    });
  });

  it('merges every -i', () => {
    const { stdout } = belayInventory(
      '-i',
      written('e1 ansible_port=2'),
      '-i',
      written('[etcd]\ne1'),
      '-o',
      'json',
    );
    expect(JSON.parse(stdout).hosts).toEqual([{ name: 'e1', address: 'e1', port: 2, roles: ['etcd'] }]);
  });

  it.each([
    ['--inventory', []],
    ['--inventory is empty', ['-i', '']],
    ['no such file', ['-i', 'absent.ini']],
  ])('exits 2 and says "%s"', (words, flags) => {
    expect(belayInventory(...flags)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    });
  });
});
