import { badInput } from '../problems.ts';
import { Flaw, type Place } from './flaw.ts';
import type { Access, InventoryHost, Role } from './inventory.ts';

/** A host of the cluster whose address, port and user are not yet checked. */
export interface Candidate extends Access {
  name: string;
  roles: Role[];
}

/** The user and port that flags give, in place of those of each host. */
export interface Replaced {
  user?: string;
  port?: number;
}

/** Sorts the members, or fails with every flaw in an address, a port or a user that is not replaced. */
export function settleHosts(members: Candidate[], replaced: Replaced = {}): InventoryHost[] {
  const candidates = members.map((member) => ({
    ...member,
    user: replaced.user ?? member.user,
    port: replaced.port ?? member.port,
  }));
  // By place, so that a group's variable is reported once and not for each of its hosts.
  const flaws = new Map<Place, Flaw>();
  for (const { address, port, user } of candidates) {
    for (const value of [address, port, user]) {
      if (value instanceof Flaw) flaws.set(value.place, value);
    }
  }
  if (flaws.size > 0) throw badInput([...flaws.values()]);
  return (candidates as InventoryHost[]).toSorted(byName);
}

/** By code unit, so that no locale changes the order. */
export function byName(a: { name: string }, b: { name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}
