/** The few of Ansible's variables that belay reads. The others, passwords among them, are never kept. */
import type { Place } from '../flaw.ts';
import type { Tree } from '../tree.ts';
import type { Variable } from '../values.ts';

/** As in Ansible's ssh connection, the first spelling wins, however narrowly the second is set. */
const SPELLINGS = {
  address: ['ansible_ssh_host', 'ansible_host'],
  port: ['ansible_ssh_port', 'ansible_port'],
  user: ['ansible_ssh_user', 'ansible_user'],
  keyFile: ['ansible_ssh_private_key_file', 'ansible_private_key_file'],
  sshArgs: ['ansible_ssh_common_args'],
  priority: ['ansible_group_priority'],
};

const NAMES = new Set(Object.values(SPELLINGS).flat());

export type Variables = Record<string, Variable>;

export function variablesFrom(pairs: [name: string, value: unknown][], place: Place): Variables {
  const variables: Variables = {};
  for (const [name, value] of pairs) {
    // A place of its own, by which its flaw is told from that of another variable on the line.
    if (NAMES.has(name)) variables[name] = { name, value, place: () => place() };
  }
  return variables;
}

export function variablesIn(tree: Tree, what: string): Variables {
  const variables: Variables = {};
  for (const name of Object.keys(tree.mapping(what))) {
    if (!NAMES.has(name)) continue;
    const { value, place } = tree.at(name);
    variables[name] = { name, value, place };
  }
  return variables;
}

/** Later layers win. */
export function merged(layers: Variables[]): Variables {
  return layers.reduce((all, layer) => Object.assign(all, layer), {});
}

export function lookUp(variables: Variables, meaning: keyof typeof SPELLINGS): Variable | undefined {
  return SPELLINGS[meaning].map((name) => variables[name]).find((each) => each && each.value !== null);
}
