import { type Flaw, type Place, refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';
import { expandPattern } from './host-pattern.ts';
import { type Variables, variablesFrom } from './variables.ts';

export interface Group {
  name: string;
  /** Where it is first named. */
  place: Place;
  /** False while only a `:children` or `:vars` section has named it. */
  declared: boolean;
  /** In order of precedence, lowest first. */
  variables: Variables[];
  /** Maps each parent group to the place in the inventory that makes it a parent. */
  parents: Map<Group, Place>;
}

export interface Host {
  name: string;
  place: Place;
  variables: Variables[];
  /** The groups that list the host directly. */
  groups: Set<Group>;
}

const TOO_MANY = "Check the ranges, and list one cluster's machines only.";

/** Ansible's hosts and groups, which every format and every file of a folder adds to. */
export class Graph {
  readonly hosts = new Map<string, Host>();
  readonly groups = new Map<string, Group>();
  readonly warnings: Flaw[] = [];
  private groupMentions = 0;
  readonly all = this.declareGroup('all', () => 'all');
  readonly ungrouped = this.declareGroup('ungrouped', () => 'ungrouped');
  private mentions = 0;

  mentionGroup(name: string, place: Place): Group {
    if (++this.groupMentions > LIMITS.groupMentions) {
      refuse(place, `groups are named more than ${LIMITS.groupMentions} times`, TOO_MANY);
    }
    const group = this.groups.get(name) ?? {
      name,
      place,
      declared: false,
      variables: [],
      parents: new Map(),
    };
    this.groups.set(name, group);
    return group;
  }

  declareGroup(name: string, place: Place): Group {
    return Object.assign(this.mentionGroup(name, place), { declared: true });
  }

  /** Adds the hosts that a pattern such as `node[01:20]:2222` expands to. */
  addPattern(group: Group, pattern: string, variables: Variables[], place: Place): void {
    const { names, port } = expandPattern(pattern, place);
    const fromPattern = variablesFrom(port === undefined ? [] : [['ansible_port', port]], place);
    for (const name of names) {
      // Ansible uses a pattern's port only where the host is first named.
      const ownVariables = this.hosts.has(name) ? variables : [...fromPattern, ...variables];
      this.addHost(group, name, ownVariables, place);
    }
  }

  addHost(group: Group, name: string, variables: Variables[], place: Place): void {
    const host = this.hosts.get(name) ?? { name, place, variables: [], groups: new Set() };
    this.hosts.set(name, host);
    host.variables.push(...variables);
    if (group !== this.all && group !== this.ungrouped) host.groups.add(group);

    if (this.hosts.size > LIMITS.hosts) refuse(place, `makes more than ${LIMITS.hosts} hosts`, TOO_MANY);
    if (++this.mentions > LIMITS.mentions) {
      refuse(place, `hosts are named more than ${LIMITS.mentions} times`, TOO_MANY);
    }
  }
}
