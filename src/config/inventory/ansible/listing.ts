/** The JSON that `ansible-inventory --list` and dynamic inventories print. */
import { refuse } from '../flaw.ts';
import type { Tree } from '../tree.ts';
import { unsafeTextOf } from '../values.ts';
import type { Graph } from './graph.ts';
import { variablesIn } from './variables.ts';
import { skippedKey } from './yaml.ts';

export function addListing(graph: Graph, root: Tree): void {
  const hostVariables = root.at('_meta').at('hostvars');
  for (const [name, definition] of groupsOf(root)) {
    const group = graph.declareGroup(name, definition.place);
    group.variables.push(...variablesIn(definition.at('vars'), 'vars'));
    for (const key of Array.isArray(definition.value) ? [] : Object.keys(definition.mapping('a group'))) {
      if (!['hosts', 'children', 'vars'].includes(key)) graph.warnings.push(skippedKey(definition.at(key)));
    }
    for (const item of hostsOf(definition)) {
      const host = nameOf(item);
      graph.addHost(group, host, variablesIn(hostVariables.at(host), "a host's variables"), item.place);
    }
    // A listing leaves out groups that are empty, so naming a child is enough to declare it.
    for (const child of definition.at('children').items('children')) {
      graph.declareGroup(nameOf(child), child.place).parents.set(group, child.place);
    }
  }
}

export function hostNamesIn(root: Tree): Set<string> {
  return new Set(groupsOf(root).flatMap(([, definition]) => hostsOf(definition).map(nameOf)));
}

function groupsOf(root: Tree): [string, Tree][] {
  return root.entries('an inventory').filter(([name]) => name !== '_meta');
}

/** A group may be a bare list of its hosts. */
function hostsOf(group: Tree): Tree[] {
  return (Array.isArray(group.value) ? group : group.at('hosts')).items('hosts');
}

function nameOf({ value, place }: Tree): string {
  const name = typeof value === 'string' ? value : unsafeTextOf(value);
  return name?.trim() ? name : refuse(place, 'this is not a name', 'List names, as strings.');
}
