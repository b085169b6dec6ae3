import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Flaw, inventoryOf, readInventory } from '../../../src/config/inventory/index.ts';
import { type Files, hostsOf, namesOf, read, refusalOf, written } from './support.ts';

const GROUPS = '[etcd]\ne1\n[zone]\ne1\n[site:children]\netcd\nzone\n';
const VAULT = '$ANSIBLE_VAULT;1.1;AES256';

const userOf = async (files: Files) => (await hostsOf(files))[0]?.user;

// As on a machine with no Ansible.
beforeEach(() => void vi.stubEnv('PATH', '/nonexistent'));
afterEach(() => void vi.unstubAllEnvs());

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

  it('passes over what is for playbooks, runs none of it, and says so', async () => {
    const path = written(
      {
        'a.ini': '[etcd]\ne1',
        'b.j2': '{% x',
        'files/run': '#!/bin/sh\nexit 1',
        'templates/c.rb': "url 'x'",
      },
      '.',
      0o755,
    );
    const { hosts, warnings } = await readInventory(path);
    expect(hosts).toEqual([{ name: 'e1', address: 'e1', roles: ['etcd'] }]);
    expect(warnings.map(({ where }) => where)).toEqual(
      ['b.j2', 'files', 'templates'].map((name) => join(path, name)),
    );
  });

  it('is refused where an .ini file changes a cluster that is whole without it', async () => {
    const yaml = { 'hosts.yaml': 'etcd: { hosts: { e1: { ansible_host: 192.0.2.1 } } }' };
    const stale = read({ ...yaml, 'old.ini': '[etcd]\ne1 ansible_host=192.0.2.9' }, '.');
    expect(await refusalOf(stale)).toContain('old.ini: is ambiguous');
    expect(await namesOf({ ...yaml, 'web.ini': '[web]\nx' }, '.')).toEqual(['e1']);
  });

  it('names the file that is broken', async () => {
    const reading = read({ ...files, 'host_vars/w1': 'a: 1\n- hunter2' }, '.');
    expect(await refusalOf(reading)).toContain('host_vars/w1:2: is not valid YAML');
  });
});

it("refuses RKE1's cluster.yml beside another source", async () => {
  const path = written({ hosts: GROUPS, 'cluster.yml': 'nodes: [{ address: a, role: [etcd] }]' });
  expect(await refusalOf(readInventory([path, join(dirname(path), 'cluster.yml')]))).toContain(
    'cannot be combined with another inventory',
  );
});

describe('a template', () => {
  const withUser = (template: string, more = '') => ({
    hosts: GROUPS,
    'group_vars/all': `ansible_user: ${template}\n${more}`,
  });

  it('is evaluated for each host', async () => {
    const hosts = await hostsOf({
      hosts: '[etcd]\ne1 gate=a\ne2 gate=b gate_user=me',
      'group_vars/all': `ansible_user: ops\nansible_ssh_common_args: "-J {{ gate_user | default(ansible_user) }}@{{ gate }}"`,
    });
    expect(hosts.map(({ sshCommonArgs }) => sshCommonArgs)).toEqual(['-J ops@a', '-J me@b']);
  });

  it('is none under !unsafe', async () => {
    expect(await userOf(withUser('!unsafe "{{x}}"', 'x: other'))).toBe('{{x}}');
  });

  it.each([
    ['"{{ x }}"', '', 'uses the variable x, which is not set for e1'],
    [`"{{ lookup('env', 'hunter2') }}"`, '', 'comes out empty'],
    ['"{{ x }}"', 'x: 010', 'only Ansible can evaluate'],
    ['"{{ x }}"', 'x: "{{ x }}{{ x }}"', 'only Ansible can evaluate'],
    [`"{{ inventory_dir | default('a') }}"`, '', 'only Ansible can evaluate'],
  ])('is never guessed: %s with %j', async (template, more, words) => {
    expect(await refusalOf(read(withUser(template, more)))).toMatch(
      new RegExp(`all:1: ansible_user .*${words}`),
    );
  });
});

describe('what belay cannot evaluate', () => {
  it.each([
    ["\"{{ lookup('pipe', 'hunter2') }}\"", 'a Jinja expression'],
    [`!vault |\n  ${VAULT}\n  3030`, 'a vault value'],
    [`{ __ansible_vault: "${VAULT}" }`, 'a vault value'],
  ])('is named once where it is needed: %j', async (value, kind) => {
    const words = await refusalOf(
      read({ hosts: '[etcd]\ne[1:3]', 'group_vars/all': `\nansible_user: ${value}` }),
    );
    expect(words.split('\n')).toEqual([
      expect.stringContaining(
        `group_vars/all:2: ansible_user is ${kind} that only Ansible can evaluate, and Ansible is not installed`,
      ),
      expect.stringContaining('host_vars/HOST.yml'),
    ]);
  });

  it('does no harm where it is overridden, unused or outside the cluster', async () => {
    const hosts =
      'web ansible_host={{x}}\n[etcd]\ne1 ansible_user=a ip={{x}}\n[all:vars]\nansible_user={{x}}';
    expect(await namesOf(hosts)).toEqual(['e1']);
  });

  it('does no harm in a user or port that a flag replaces', async () => {
    const inventory = {
      path: written('[etcd]\ne1 ansible_user={{x}} ansible_port={{x|int}}'),
      workingFolder: '/',
    };
    const { hosts } = (await inventoryOf({ inventory, sshUser: 'ops', sshPort: 2 }))!;
    expect(hosts).toEqual([{ name: 'e1', address: 'e1', user: 'ops', port: 2, roles: ['etcd'] }]);
    expect(await refusalOf(inventoryOf({ inventory, sshUser: 'ops' }))).toContain('ansible_port');
  });

  it("is kept for later in a key file, ssh's arguments and the bastion", async () => {
    const { hosts, bastion } = await read(
      'bastion ansible_host={{x}}\n[etcd]\ne1 ansible_private_key_file={{x}} ansible_ssh_common_args={{x}}',
    );
    for (const value of [hosts[0]?.keyFile, hosts[0]?.sshCommonArgs, bastion?.address]) {
      expect(value).toBeInstanceOf(Flaw);
    }
  });

  it.each<[Files, string]>([
    [
      { hosts: GROUPS, 'group_vars/all/vault.yml': `${VAULT}\n3030` },
      'vault.yml: is encrypted with ansible-vault',
    ],
    [`${VAULT}\n3030`, 'hosts: is encrypted with ansible-vault'],
    ['plugin: amazon.aws.aws_ec2', 'hosts:1: configures an inventory plugin'],
  ])('is refused where it is a whole file: %j', async (files, words) => {
    expect(await refusalOf(read(files))).toContain(`${words}, and Ansible is not installed`);
  });
});

it("Kubespray's containerd_static_binary is read for each host", async () => {
  const { staticContainerd } = await read({
    hosts: '[etcd]\ne[1:5]\ne6 containerd_static_binary=Yes\n[kube_node]\nw1',
    'group_vars/etcd': 'is_old: true',
    'host_vars/e1': 'containerd_static_binary: true',
    'host_vars/e2': 'containerd_static_binary: false',
    'host_vars/e3': 'containerd_static_binary: "{{ is_old | bool }}"',
    'host_vars/e4': 'containerd_static_binary: "{{ containerd_static_binary }}"',
    'host_vars/e5': 'containerd_static_binary: "{{ glibc < 2.34 }}"',
    'group_vars/kube_node': 'containerd_static_binary: 1',
  });
  expect(staticContainerd).toEqual(new Set(['e1', 'e3', 'e6', 'w1']));
});

describe('the way to the hosts', () => {
  it("comes from Ansible's variables", async () => {
    const inventory = await read(`bastion ansible_host=192.0.2.9 ansible_user=jump
[etcd]
e1 ansible_ssh_private_key_file=~/key ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p b"'`);
    expect(inventory).toMatchObject({
      hosts: [{ keyFile: '~/key', sshCommonArgs: '-o ProxyCommand="ssh -W %h:%p b"' }],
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
