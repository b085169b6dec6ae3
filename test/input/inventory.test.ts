import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { expandPattern } from '../../src/config/inventory/ansible/host-pattern.ts';
import { splitWords } from '../../src/config/inventory/ansible/ini-words.ts';
import { readInventory } from '../../src/config/inventory/index.ts';
import { commented, damaged, isInstalled, refusalIfAny, saved, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const GROUPS = { 'control-plane': 'kube_control_plane', etcd: 'etcd', worker: 'kube_node' };
const ROLES = Object.keys(GROUPS);
/** YAML would take these for something other than text, and JavaScript has them on every object. */
const NAMES = ['node', 'w-1.example.test', 'no', '010', '1e3', '1.10', 'constructor', '__proto__', 'nœud'];

/** What belay must find, sorted by name. */
function hostsOf(dice: Dice) {
  return dice
    .shuffled(NAMES)
    .slice(0, dice.int(1, 5))
    .sort()
    .map((name) => ({
      name,
      address: dice.pick([name, `192.0.2.${dice.int(1, 254)}`, '2001:db8::1']),
      port: dice.maybe(dice.int(1, 65_535)),
      user: dice.maybe(dice.pick(['ops', 'true', '007', 'a@example.test'])),
      roles: ROLES.filter((role) => role === 'worker' || dice.chance()),
    }));
}

type Host = ReturnType<typeof hostsOf>[number];

function variablesOf({ name, address, port, user }: Host) {
  const variables = {
    ansible_host: address === name ? undefined : address,
    ansible_port: port,
    ansible_user: user,
  };
  return { ...JSON.parse(JSON.stringify(variables)), ansible_password: 'hunter2' };
}

/** Each role's hosts stand in a child of its group. */
const poolsOf = (hosts: Host[]) =>
  ROLES.map((role) => ({
    group: GROUPS[role],
    pool: `${role}_pool`,
    names: hosts.filter(({ roles }) => roles.includes(role)).map(({ name }) => name),
  }));

const byName = (hosts: Host[]) => Object.fromEntries(hosts.map((host) => [host.name, variablesOf(host)]));

function asYaml(dice: Dice, tree: unknown): string {
  const style = { indent: dice.pick([2, 4]), collectionStyle: dice.pick(['block', 'flow'] as const) };
  // Ansible's users quote nothing that they need not.
  const text = stringify(tree, {
    ...style,
    schema: dice.pick(['failsafe', 'core']),
    customTags: ['null', 'int'],
  });
  return commented(dice, text.split('\n'));
}

const FORMATS: Record<string, (dice: Dice, hosts: Host[]) => string> = {
  INI: (dice, hosts) => {
    const wordOf = ([name, value]) => `${name}=${dice.pick([value, `'${value}'`, `"${value}"`])}`;
    const lineOf = (host: Host) =>
      [host.name, ...Object.entries(variablesOf(host)).map(wordOf)].join(dice.pick([' ', '\t', '   ']));
    const sections = poolsOf(hosts).flatMap(({ group, pool, names }) => [
      [`[${group}:children]`, pool],
      [`[${pool}] # a pool`, ...names],
    ]);
    return commented(dice, dice.shuffled([['[all]', ...hosts.map(lineOf)], ...sections]).flat(), '#;');
  },
  YAML: (dice, hosts) => {
    const groups = poolsOf(hosts).map(({ group, pool, names }) => [
      group,
      { children: { [pool]: { hosts: Object.fromEntries(names.map((name) => [name, null])) } } },
    ]);
    return asYaml(dice, { all: { hosts: byName(hosts), children: Object.fromEntries(groups) } });
  },
  'a listing': (dice, hosts) => {
    const groups = poolsOf(hosts).flatMap(({ group, pool, names }) => [
      [group, { children: [pool] }],
      [pool, dice.pick([names, { hosts: names }])],
    ]);
    const listing = { ...Object.fromEntries(groups), _meta: { hostvars: byName(hosts) } };
    return JSON.stringify(listing, null, dice.pick([0, 2, '\t']));
  },
  'cluster.yml': (dice, hosts) => {
    const nodes = hosts.map(({ name, roles, ...login }) => ({
      ...login,
      hostname_override: name,
      role: dice.shuffled(roles).map((role) => role.replace('-', '')),
    }));
    const registry = { url: 'registry.example.test', password: 'hunter2', is_default: 'true' };
    return asYaml(dice, { nodes, ssh_agent_auth: 'false', private_registries: [registry] });
  },
};

describe.each(Object.entries(FORMATS))('an inventory as %s', (_, textOf) => {
  it('gives back its hosts, however it is spelled and saved', async () => {
    const write = scratch();
    await forAll(25, hostsOf, async (hosts, dice) => {
      const inventory = await readInventory(write('hosts', saved(dice, textOf(dice, hosts))));
      expect(inventory).toMatchObject({ hosts, warnings: [] });
    });
  });

  it('is read or refused by its name once it is damaged', async () => {
    const write = scratch();
    await forAll(
      50,
      (dice) => damaged(dice, textOf(dice, hostsOf(dice))),
      async (text) => {
        const path = write('hosts', text);
        expect((await refusalIfAny(() => readInventory(path))) ?? path).toContain(path);
      },
    );
  });
});

describe('an inventory', () => {
  it("takes a variable from the strongest place that sets it, in Ansible's order", async () => {
    const weakestFirst = ['[all:vars]', '[etcd:vars]', '[a:vars]', '[b:vars]'].concat(
      ['all', 'etcd', 'a', 'b'].map((group) => `group_vars/${group}`),
      ['line', 'host_vars/h'],
    );
    const write = scratch();
    await forAll(
      40,
      (dice) => weakestFirst.filter(() => dice.chance(0.25)),
      async (places, dice) => {
        const portAt = (place: string) => weakestFirst.indexOf(place) + 1 || undefined;
        const setting = (place: string, sign: string) =>
          places.includes(place) ? `ansible_port${sign}${portAt(place)}` : '';
        for (const file of weakestFirst.filter((place) => place.includes('/')))
          write(file, setting(file, ': '));
        const sections = weakestFirst.slice(0, 4).map((heading) => `${heading}\n${setting(heading, '=')}`);
        sections.push('[etcd:children]\nb\na', '[a]\nh', `[b]\nh ${setting('line', '=')}`);
        const { hosts } = await readInventory(write('hosts', dice.shuffled(sections).join('\n')));
        expect(hosts[0].port).toBe(portAt(places.at(-1)));
      },
    );
  });

  it.each([
    'nodes: [{ address: a, role: [etcd] }]\nssh_agent_auth: { toString: 1 }',
    'etcd: { hosts: a, vars: { ansible_group_priority: { toString: 1 } } }\nb: { hosts: a }',
  ])('refuses a mapping where a switch or a number belongs: %j', async (text) => {
    await expect(readInventory(scratch()('hosts', text))).rejects.toThrow(
      /neither true nor false|not a whole number/,
    );
  });

  it('expands ranges as loops would', () => {
    const rangeOf = (dice: Dice) => {
      const [first, step, width] = [dice.int(0, 9), dice.int(1, 3), dice.pick([1, 3])];
      const last = first + dice.int(0, 6);
      const spell = dice.pick([
        (n: number) => `${n}`.padStart(width, '0'),
        (n: number) => 'abcdefghijklmnop'[n],
      ]);
      const values = [];
      for (let n = first; n <= last; n += step) values.push(spell(n));
      return { text: `[${spell(first)}:${spell(last)}${step > 1 ? `:${step}` : ''}]`, values };
    };
    return forAll(
      200,
      (dice) => ({ a: rangeOf(dice), b: rangeOf(dice), port: dice.maybe(`${dice.int(1, 9999)}`) }),
      ({ a, b, port }) => {
        const names = a.values.flatMap((x) => b.values.map((y) => `r${x}-${y}.test`));
        const pattern = `r${a.text}-${b.text}.test${port ? `:${port}` : ''}`;
        expect(expandPattern(pattern, () => 'hosts')).toEqual({ names, port });
      },
    );
  });

  it.runIf(isInstalled('python3'))("splits a host's line as Python's shlex does for Ansible", () => {
    const python = `
import json, shlex, sys
def split(line):
    try: return shlex.split(line, comments=True)
    except ValueError: return None
print(json.dumps([split(line) for line in json.load(sys.stdin)]))`;
    return forAll(
      1,
      (dice) => dice.list(1000, 1000, () => dice.text(`aab=  \t'"\\#$`, 0, 12)),
      (lines) => {
        const theirs = JSON.parse(
          `${execFileSync('python3', ['-c', python], { input: JSON.stringify(lines) })}`,
        );
        lines.forEach((line, index) => expect(splitWords(line) ?? null, line).toEqual(theirs[index]));
      },
    );
  });
});
