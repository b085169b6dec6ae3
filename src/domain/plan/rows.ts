import type { NodeRef } from '../facts/cluster.ts';
import type { PlanRow, Profile } from './plan.ts';

/** Makes a plan's rows. Nodes that need the same changes share one profile. */
export class PlanRows {
  readonly profiles: Profile[] = [];
  private readonly indexByContent = new Map<string, number>();

  rowFor({ name, address }: NodeRef, profile: Profile): PlanRow {
    const content = JSON.stringify(profile);
    const index = this.indexByContent.get(content) ?? this.profiles.push(profile) - 1;
    this.indexByContent.set(content, index);
    return [name, address, index];
  }
}

const collator = new Intl.Collator('en', { numeric: true });

/** w9 before w10. */
export function byName(a: NodeRef, b: NodeRef): number {
  return collator.compare(a.name, b.name);
}
