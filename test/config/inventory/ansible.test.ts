// These run the real Ansible, and are skipped without it. It connects to no host.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { evaluateWithAnsible } from '../../../src/config/inventory/ansible/installed.ts';
import { readInventory } from '../../../src/config/inventory/index.ts';
import { TestNode, until } from '../../drivers/ssh/test-node.ts';
import { isInstalled } from '../../input/support/files.ts';
import { refusalOf, written } from './support.ts';

afterEach(() => void vi.unstubAllEnvs());

const run = (folder: string, program: string, ...words: string[]) =>
  execFileSync(program, words, { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

const HOSTS = '[etcd]\ne1\n[kube_node]\nw1 zone=b';

it.runIf(isInstalled('ansible'))(
  'merges several sources, each with its own variables, as ansible-inventory does',
  async () => {
    const folder = written(
      {
        machines: '[all]\ne1 ansible_host=192.0.2.1\nw1 ansible_port=1\nw2 ansible_port=1\n[pool]\nw1\nw2',
        'group_vars/all': 'ansible_user: first-all\nansible_host: 192.0.2.7',
        'group_vars/pool': 'ansible_user: first-pool',
        'group_vars/etcd': 'ansible_user: first-etcd',
        'host_vars/w1': 'ansible_port: 3',
        'site/roles':
          '[etcd]\ne1\n[kube_node]\nw1 ansible_port=2\nw2 ansible_port=2\nw3\n[kube_node:children]\npool',
        'site/group_vars/all': 'ansible_user: second-all',
        'site/group_vars/kube_node': 'ansible_user: second-node',
        'site/host_vars/e1': 'ansible_port: 4',
      },
      '.',
    );
    const { hosts } = await readInventory(['machines', 'site/roles'], folder);
    const logins = hosts.map(({ name, address, port, user }) => [name, address, port, user]);
    expect(logins).toEqual([
      ['e1', '192.0.2.1', 4, 'first-etcd'],
      ['w1', '192.0.2.7', 3, 'second-node'],
      ['w2', '192.0.2.7', 2, 'second-node'],
      ['w3', '192.0.2.7', undefined, 'second-node'],
    ]);

    const words = ['-i', '../machines', '-i', '../site/roles', '--list'];
    const { hostvars } = JSON.parse(run(join(folder, 'host_vars'), 'ansible-inventory', ...words))._meta;
    const theirs = Object.entries<Record<string, unknown>>(hostvars);
    expect(logins).toEqual(
      theirs.map(([name, own]) => [name, own.ansible_host, own.ansible_port, own.ansible_user]),
    );
  },
);

it.runIf(isInstalled('ansible'))(
  'evaluates simple templates by itself, to what Ansible makes of them',
  async () => {
    const templates = [
      '{{ word }}-{{word}}:{{ number }}',
      '{{ absent | default(word) }} {{ word | d("x") }} {{ absent|default(other)|default(22) }}',
      "[{{ blank | default('x') }}] {{ blank | default('x', true) }}",
      '{{ nested }} {{ raw }} {{ address }}',
      "{{ hostvars['gate']['ansible_host'] }} {{ hostvars.gate.nested }} {{ hostvars['gate'].ansible_port | default(22) }}",
      "{{ lookup('env', 'BELAY_WORD') }} {{ lookup(\"env\", 'BELAY_UNSET') | default('none', true) }}",
    ];
    const folder = written(
      {
        hosts: `gate ansible_host=192.0.2.9\n[etcd]\ne[0:${templates.length - 1}]`,
        'group_vars/all': `{ word: ops, number: 7, blank: '', address: 10.0.0.1, nested: '{{ inventory_hostname }}.lan', raw: !unsafe '{{ word }}' }`,
        ...Object.fromEntries(
          templates.map((text, n) => [
            `host_vars/e${n}`,
            JSON.stringify({ ansible_ssh_extra_args: `x ${text}` }),
          ]),
        ),
      },
      '.',
    );
    vi.stubEnv('BELAY_WORD', 'from-env');
    const names = templates.map((_, n) => `e${n}`);
    const ansible = await evaluateWithAnsible(
      { paths: [join(folder, 'hosts')], workingFolder: folder },
      names,
      ['ansible_ssh_extra_args'],
    );
    vi.stubEnv('PATH', '/nonexistent');
    const ours = (await readInventory('hosts', folder)).hosts.map(({ sshExtraArgs }) => sshExtraArgs);
    expect(ours).toEqual([
      'x ops-ops:7',
      'x ops ops 22',
      'x [] x',
      'x e3.lan {{ word }} 10.0.0.1',
      'x 192.0.2.9 gate.lan 22',
      'x from-env none',
    ]);
    expect(ours).toEqual(names.map((name) => ansible.valueOf(name, 'ansible_ssh_extra_args')));
  },
);

describe.runIf(isInstalled('ansible'))('Ansible', () => {
  it("evaluates any other template with each host's variables, and connects to nothing", async () => {
    const node = await TestNode.start();
    const folder = written(
      {
        'site/hosts.ini': `${HOSTS}\n[all:vars]\nansible_host=127.0.0.1\nbase=${node.port - 1}`,
        'site/templates/app.rb': "url 'x'",
        'site/group_vars/all': `ansible_port: "{{ base + 1 }}"
ansible_private_key_file: "{{ inventory_dir }}/key"
ansible_ssh_common_args: "{% if zone is defined %}-J {{ groups.etcd | first }}.{{ zone }}{% endif %}"`,
        // A playbook's variables are no part of the inventory.
        'group_vars/all': 'zone: other',
      },
      '.',
    );
    const keyFile = join(folder, 'site/key');
    expect((await readInventory('site', folder)).hosts).toMatchObject([
      { name: 'e1', port: node.port, keyFile, sshCommonArgs: undefined },
      { name: 'w1', port: node.port, keyFile, sshCommonArgs: '-J e1.b' },
    ]);
    expect(node.connections).toBe(0);
  });

  it('opens the vault with the password that ansible.cfg names, and logs nothing', async () => {
    const folder = written(
      { hosts: HOSTS, password: 'word', 'group_vars/etcd': 'ansible_port: 2\nansible_password: hunter2' },
      '.',
    );
    const vault = (...words: string[]) =>
      run(folder, 'ansible-vault', ...words, '--vault-password-file=password');
    writeFileSync(join(folder, 'group_vars/all'), vault('encrypt_string', 'ops', '--name=ansible_user'));
    const noPassword = 'Ansible has no password that opens the vault';
    expect(await refusalOf(readInventory('hosts', folder))).toMatch(
      new RegExp(`all:1: ansible_user is a vault value.*${noPassword}`),
    );
    vault('encrypt', 'group_vars/etcd');
    expect(await refusalOf(readInventory('hosts', folder))).toContain(
      `etcd: is encrypted with ansible-vault, and ${noPassword}`,
    );

    writeFileSync(join(folder, 'ansible.cfg'), '[defaults]\nvault_password_file = password\nlog_path = log');
    const before = readdirSync(folder);
    const inventory = await readInventory('hosts', folder);
    expect(inventory.hosts).toEqual([
      { name: 'e1', address: 'e1', port: 2, user: 'ops', roles: ['etcd'] },
      { name: 'w1', address: 'w1', user: 'ops', roles: ['worker'] },
    ]);
    expect(JSON.stringify(inventory)).not.toContain('hunter2');
    expect(readdirSync(folder)).toEqual(before);
  });

  it('runs an inventory plugin', async () => {
    const plugin = 'plugin: ansible.builtin.constructed\ngroups: { kube_control_plane: zone is not defined }';
    const folder = written({ hosts: HOSTS, 'roles.yml': plugin }, '.');
    expect((await readInventory(['hosts', 'roles.yml'], folder)).hosts.map(({ roles }) => roles)).toEqual([
      ['control-plane', 'etcd'],
      ['worker'],
    ]);
  });

  it('may not go on without a source that it cannot parse', async () => {
    const folder = written({ hosts: HOSTS, 'more.yml': 'plugin: no.such.hunter2' }, '.');
    expect(await refusalOf(readInventory(['hosts', 'more.yml'], folder))).toContain(
      'more.yml:1: configures an inventory plugin, and Ansible cannot parse',
    );
  });

  it.each(['{{ 1 | hunter2 }}', '{{ hunter2 | lower }}', '{{ playbook_dir }}', '{{ x | default(omit) }}'])(
    'gives no value for %s, which is refused by name and not quoted',
    async (template) => {
      const path = written({ hosts: HOSTS, 'group_vars/etcd': `ansible_user: "${template}"` });
      expect(await refusalOf(readInventory(path))).toContain('etcd:1: ansible_user is a Jinja expression');
    },
  );

  it('is ended at its deadline, with all that it started', async () => {
    const folder = written({ ansible: '#!/bin/sh\nsleep 600 &\necho $! >pid\nwait' }, '.', 0o755);
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    const { whyNot } = await evaluateWithAnsible({ paths: [], workingFolder: folder }, ['e1'], ['x'], 2000);
    expect(whyNot('x').cause).toBe('gave no answer in 2s');
    const commandLine = `/proc/${readFileSync(join(folder, 'pid'), 'utf8').trim()}/cmdline`;
    await until(() => !existsSync(commandLine) || readFileSync(commandLine, 'utf8') === '');
  });
});
