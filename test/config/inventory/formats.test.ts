import { describe, expect, it } from 'vitest';
import { hostsOf, namesOf, read, refusalOf, VARIANTS } from './support.ts';

const CLUSTER = [
  { name: 'cp', address: '192.0.2.1', port: 2222, user: 'ops', roles: ['control-plane', 'etcd'] },
  { name: 'w1', address: 'w1', user: 'ops', roles: ['worker'] },
  { name: 'w2', address: 'w2', user: 'ops', roles: ['worker'] },
];

const FORMATS = {
  INI: `; a cluster
printer
[kube-master]
cp ansible_host=192.0.2.1 ansible_port="2222" motd='a # b' # ansible_user=nobody
[etcd:children]
kube-master
[kube_node] # two
w[1:2]
[all:vars]
ansible_user = "ops" # everywhere
`,
  YAML: `all:
  vars:
    motd: first
    motd: second
    ansible_user:
    ansible_user: ops
    near: &near
      ansible_port: 2222
  hosts: printer
  children:
    etcd:
      children:
        kube_control_plane:
          hosts:
            cp:
              <<: *near
              ansible_host: 192.0.2.1
kube_node:
  hosts:
    w[1:2]:
`,
  'a listing': JSON.stringify(
    {
      _meta: { hostvars: { cp: { ansible_host: { __ansible_unsafe: '192.0.2.1' }, ansible_port: 2222 } } },
      all: { vars: { ansible_user: 'ops' }, children: ['empty'] },
      etcd: { children: ['kube_control_plane'] },
      kube_control_plane: { hosts: ['cp'] },
      kube_node: ['w2', 'w1'],
    },
    null,
    2,
  ),
  RKE1: `nodes:
  - address: w2
    user: ops
    role: [worker]
  - { address: w1, user: ops, port: "", role: [worker] }
  - address: 192.0.2.1
    hostname_override: cp
    port: "2222"
    user: ops
    role:
      - etcd
      - controlplane
`,
};

describe.each(Object.entries(FORMATS))('%s', (_, text) => {
  it.each(Object.entries(VARIANTS))('is read %s', async (_, vary) => {
    expect(await hostsOf(vary(text))).toEqual(CLUSTER);
  });
});

it('reads a YAML inventory that is written as JSON', async () => {
  expect(await namesOf('{"etcd": {"hosts": {"e[1:2]": null}}}')).toEqual(['e1', 'e2']);
});

it('lets any number of hosts share an anchor', async () => {
  const hosts = Array.from({ length: 200 }, (_, n) => `    e${n}: *shared`);
  const text = ['etcd:', '  vars: &shared { ansible_user: !unsafe ops }', '  hosts:', ...hosts].join('\n');
  expect(await hostsOf(text)).toHaveLength(200);
});

it('warns of a key that Ansible skips', async () => {
  const { warnings } = await read('etcd:\n  hosts:\n    e1:\n  e2:\n');
  expect(warnings.map(({ where }) => where)).toEqual([expect.stringMatching(/hosts:4$/)]);
});

it('warns of a key in a listing that means nothing, and of a connection that is not SSH', async () => {
  const { warnings } = await read(
    '{"etcd": {"hosts": ["e1", "e2"], "host": ["e3"], "vars": {"ansible_connection": "local"}}}',
  );
  expect(warnings.map(({ cause }) => cause)).toEqual([
    expect.stringContaining('is skipped'),
    expect.stringContaining('ansible_connection is not followed'),
  ]);
});

describe('a pattern', () => {
  it.each([
    ['n[08:10]', ['n08', 'n09', 'n10']],
    ['n[:4:2].lan', ['n0.lan', 'n2.lan', 'n4.lan']],
    ['r[a:b]-[1:2]', ['ra-1', 'ra-2', 'rb-1', 'rb-2']],
    ['2001:db8::1', ['2001:db8::1']],
  ])('%s names its hosts', async (pattern, names) => {
    expect(await namesOf(`[etcd]\n${pattern}`)).toEqual(names);
  });

  it.each([
    ['n[1:1]:2200', 'n1'],
    ['[2001:db8::1]:2200', '2001:db8::1'],
  ])('%s gives a port', async (pattern, address) => {
    expect(await hostsOf(`[etcd]\n${pattern}`)).toMatchObject([{ address, port: 2200 }]);
  });
});

describe('a broken inventory', () => {
  it.each([
    ['[etcd\ne1', ':1: is not a valid section heading'],
    ['[etcd:kids]', ':1: is not a valid section heading'],
    ['[etcd]\ne1 ansible_password="hunter2', ':2: has a quote that never closes'],
    ['[etcd]\ne1 ansible_password=my hunter2', ':2: word 3 is not NAME=VALUE'],
    ['[etcd]\nansible_password=hunter2', ':2: this is not the name of a host'],
    ['[etcd]\ne1\n[etcd:vars]\nhunter2', ':4: is not NAME=VALUE'],
    ['[etcd]\ne1\n[etcd:vars]\nansible_port=22 ansible_password=hunter2', ':4: ansible_port is not a port'],
    ['[etcd]\ne1 ansible_host=root:hunter2@e1', ':2: ansible_host is not a host name'],
    ['[etcd]\ne1 ansible_host=-v', ':2: ansible_host is not a host name'],
    ['[etcd:children]\nmasters', ':2: no section defines the group "masters"'],
    ['[etcd]\ne1\n[ectd:vars]', ':3: no section defines the group "ectd"'],
    ['[a:children]\nb\n[b:children]\na', 'would contain itself'],
    ['a: &a\n  children:\n    a: *a', 'would contain itself'],
    ['[kube_node]\nw1\n[etcd]\nkube_node', ':4: "kube_node" is ambiguous'],
    ['[etcd]\ne[3:1]', ':2: this range ends before it begins'],
    ['[etcd]\ne[01:100]', ':2: the bounds of a range'],
    ['[etcd]\ne[1-3]', ':2: this is not a range'],
    ['[etcd]\ne[1:3', ':2: a bracket has no partner'],
    ['[etcd]\ne[1:99999999999]', ':2: this range makes more than 50000 hosts'],
    ['[etcd]\ne[1:999]-[1:999]', ':2: this range makes more than 50000 hosts'],
    ['[etcd]\na[1:30000]\nb[1:30000]', ':3: makes more than 50000 hosts'],
    ['[web]\nw1', 'has no host in kube_control_plane'],
    ['', 'names no host'],
    ['```yaml\netcd:\n  hosts: e1\n```', ':1: is a Markdown fence'],
    ['// saved\n{}', ':1: is a comment'],
    ['etcd:\n  hosts:\n    - e1', ':2: hosts must be a mapping'],
    ['etcd:\n  hosts:\n    e1: hunter2', ":3: a host's variables must be a mapping"],
    ['etcd:\n  hosts:\n    e1:\n\te2:', ':4: is indented with a tab'],
    ['etcd:\n  vars:\n    ansible_password: "hunter2', ':3: is not valid YAML'],
    ['{"etcd": ["e1"]\n "x": "hunter2"}', ':2: is not valid YAML'],
    ['{"etcd": [\n{}]}', ':2: this is not a name'],
    [
      'etcd:\n  hosts:\n    e1: { ansible_user: !hunter2 ops }',
      ':3: has a YAML tag that Ansible does not know',
    ],
    ['etcd:\n  hosts:\n    !e1 e2:', ':3: has a YAML tag that Ansible does not know'],
    ['etcd:\n  hosts:\n    e1: { ansible_user: !!binary b3Bz }', ':3: has a tag that belay cannot read here'],
    [
      'etcd:\n  hosts: e1\n  vars: !unsafe { ansible_user: ops }',
      ':3: has a tag that belay cannot read here',
    ],
    ['etcd:\n  hosts: e1\netcd:\n  hosts: e2', ':1: this key is set again on line 3'],
    ['etcd:\n  hosts:\n    e1: { ansible_port: 2 }\n    e1:', ':3: this key is set again on line 4'],
    [
      'etcd:\n  hosts: e1\n  vars:\n    ansible_user: a\n    "ansible_user": b',
      ':4: this key is set again on line 5',
    ],
    ['{"etcd": ["e1"],\n "etcd": ["e2"]}', ':1: this key is set again on line 2'],
    [
      'nodes: [{ address: a, role: [etcd] }]\nnodes: [{ address: b, role: [etcd] }]',
      ':1: this key is set again',
    ],
    ['nodes: [{ address: a, role: [etcd] }]\nssh_agent_auth: ture', ':2: this is neither true nor false'],
    ['[etcd]\ne1 ansible_host=', ':2: ansible_host is empty'],
    ['[etcd]\ne1 ansible_port=""', ':2: ansible_port is empty'],
    [
      '[etcd]\ne1\n[a]\ne1\n[a:vars]\nansible_group_priority=high',
      ':6: ansible_group_priority is not a whole',
    ],
    ['nodes:\n  - role: [etcd]', ':2: this node has no address'],
    ['nodes:\n  - address: a', ':2: this node has no role'],
    ['nodes:\n  - address: a\n    role: [master]', ":3: this role is none of RKE1's"],
    ['nodes:\n  - { address: a, role: [etcd] }\n  - { address: a, role: [worker] }', ':3: a second node'],
  ])('%j is refused with "%s"', async (text, words) => {
    expect(await refusalOf(read(text))).toContain(words);
  });

  it('is refused for its size', async () => {
    expect(await refusalOf(read('#'.repeat(17 * 2 ** 20)))).toContain('is larger than 16 MiB');
  });
});

it("accepts a machine that shares its group's name", async () => {
  expect(await namesOf('[etcd]\netcd\nkube_node ansible_host=192.0.2.1\n[kube_node]')).toHaveLength(2);
});
