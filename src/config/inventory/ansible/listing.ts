/** The JSON that `ansible-inventory --list` and dynamic inventories print. */
import { refuse } from '../flaw.ts';
import type { Tree } from '../tree.ts';
import type { Graph } from './graph.ts';
import { variablesIn } from './variables.ts';

export function addListing(graph: Graph, root: Tree): void {
  const hostVariables = root.at('_meta').at('hostvars');
  for (const [name, definition] of groupsOf(root)) {
    const group = graph.declareGroup(name, definition.place);
    Object.assign(group.variables, variablesIn(definition.at('vars'), 'vars'));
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
  return typeof value === 'string' && value.trim() !== ''
    ? value
    : refuse(place, 'this is not a name', 'List names, as strings.');
}
