import { describe, expect, it } from 'vitest';
import { Flaw } from '../../../src/config/inventory/index.ts';
import { type Files, hostsOf, namesOf, read, refusalOf } from './support.ts';

const GROUPS = '[etcd]\ne1\n[zone]\ne1\n[site:children]\netcd\nzone\n';
const VAULT = '$ANSIBLE_VAULT;1.1;AES256';

const userOf = async (files: Files) => (await hostsOf(files))[0]?.user;

describe('precedence', () => {
  /** From the weakest: a file, and what goes before the user's name in it. */
  const LEVELS = [
    ['hosts', '[all:vars]\nansible_user='],
    ['hosts', '[site:vars]\nansible_user='],
    ['hosts', '[etcd:vars]\nansible_user='],
    ['hosts', '[zone:vars]\nansible_user='],
    ['group_vars/all/a.yml', 'ansible_user: '],
    ['group_vars/all/b/c.yaml', 'ansible_user: '],
    ['group_vars/site', 'ansible_user: '],
    ['group_vars/etcd.yml', 'ansible_user: '],
    ['hosts', '[etcd]\ne1 ansible_user='],
    ['host_vars/e1.yaml', 'ansible_user: '],
  ] as const;

  it.each([...LEVELS.keys()])('level %i beats all below it', async (top) => {
    const files: Record<string, string> = { hosts: GROUPS };
    for (const [level, [file, lead]] of LEVELS.slice(0, top + 1).entries()) {
      files[file] = `${lead}user${level}\n${files[file] ?? ''}`;
    }
    expect(await userOf(files)).toBe(`user${top}`);
  });

  it('puts ansible_group_priority before the name', async () => {
    const vars = '[etcd:vars]\nansible_user=a\nansible_group_priority=2\n[zone:vars]\nansible_user=b';
    expect(await userOf(GROUPS + vars)).toBe('a');
  });

  it('puts the ansible_ssh_ spelling first, at any level', async () => {
    expect(await userOf('[etcd]\ne1 ansible_user=a\n[all:vars]\nansible_ssh_user=b')).toBe('b');
  });
});

describe('a folder', () => {
  const files = {
    '1.ini': '[etcd:children]\nlater\n[kube_node]\nw1 ansible_port=1',
    'more/2.yml': 'later:\n  hosts:\n    w1: { ansible_port: 2 }',
    'group_vars/later.json': '{"ansible_user": "ops"}',
    'group_vars/unused.yml': '[',
    'credentials/key': '[',
    'README.md': '[',
    '.hidden': '[',
  };

  it('merges its inventories in order, and passes over the rest', async () => {
    expect(await hostsOf(files, '.')).toEqual([
      { name: 'w1', address: 'w1', port: 2, user: 'ops', roles: ['etcd', 'worker'] },
    ]);
  });

  it('names the file that is broken', async () => {
    const reading = read({ ...files, 'host_vars/w1': 'a: 1\n- hunter2' }, '.');
    expect(await refusalOf(reading)).toContain('host_vars/w1:2: is not valid YAML');
  });
});

describe('what belay cannot evaluate', () => {
  it.each([
    ["\"{{ lookup('env', 'hunter2') }}\"", 'a Jinja expression'],
    [`!vault |\n  ${VAULT}\n  3030`, 'a vault value'],
    [`{ __ansible_vault: "${VAULT}" }`, 'a vault value'],
  ])('is named once where it is needed: %j', async (value, kind) => {
    const words = await refusalOf(
      read({ hosts: '[etcd]\ne[1:3]', 'group_vars/all': `\nansible_user: ${value}` }),
    );
    expect(words.split('\n')).toEqual([
      expect.stringContaining(`group_vars/all:2: ansible_user is ${kind}`),
      expect.stringContaining('host_vars/HOST.yml'),
    ]);
  });

  it('does no harm where it is overridden, unused or outside the cluster', async () => {
    const hosts =
      'web ansible_host={{x}}\n[etcd]\ne1 ansible_user=a ip={{x}}\n[all:vars]\nansible_user={{x}}';
    expect(await namesOf(hosts)).toEqual(['e1']);
  });

  it("is kept for later in a key file, ssh's arguments and the bastion", async () => {
    const { hosts, bastion } = await read(
      'bastion ansible_host={{x}}\n[etcd]\ne1 ansible_private_key_file={{x}} ansible_ssh_common_args={{x}}',
    );
    for (const value of [hosts[0]?.keyFile, hosts[0]?.sshArgs, bastion?.address]) {
      expect(value).toBeInstanceOf(Flaw);
    }
  });

  it('is a warning where a whole file of variables is encrypted', async () => {
    const { warnings } = await read({ hosts: GROUPS, 'group_vars/all/vault.yml': `${VAULT}\n3030` });
    expect(warnings.map(({ where }) => where)).toEqual([expect.stringContaining('vault.yml')]);
  });
});

describe('the way to the hosts', () => {
  it("comes from Ansible's variables", async () => {
    const inventory = await read(`bastion ansible_host=192.0.2.9 ansible_user=jump
[etcd]
e1 ansible_ssh_private_key_file=~/key ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p b"'`);
    expect(inventory).toMatchObject({
      hosts: [{ keyFile: '~/key', sshArgs: '-o ProxyCommand="ssh -W %h:%p b"' }],
      bastion: { address: '192.0.2.9', user: 'jump' },
    });
  });

  it("comes from RKE1's keys", async () => {
    const inventory = await read(`ssh_key_path: shared
bastion_host: { address: 192.0.2.9, port: 2200 }
nodes: [{ address: a, role: [etcd] }, { address: b, role: [etcd], ssh_key_path: own }]`);
    expect(inventory).toMatchObject({
      hosts: [{ keyFile: 'shared' }, { keyFile: 'own' }],
      bastion: { address: '192.0.2.9', port: 2200, keyFile: 'shared' },
    });
  });
});
