import type { LogMatch } from './matches.ts';
import { detached } from './reading/excerpt.ts';
import type { Rule } from './rule.ts';

/** The matches of one rule that share a node, subject and key. */
export interface Case {
  node?: string;
  subject?: string;
  key?: string;
  count: number;
  /** How many matches it takes to count as a failure. */
  times: number;
  seen: string[];
}

export const MAX_SEEN = 2;
/** Enough for every node of the largest cluster. Beyond it, only rules with under FEW_CASES cases can add more. */
const MAX_CASES = 5000;
const FEW_CASES = 50;

/** Tracks the failures that a log has shown and not yet resolved, in bounded memory. */
export class OpenFailures {
  private readonly open = new Map<Rule, Map<string, Case>>();
  private size = 0;
  /** Whether a case was dropped because of MAX_CASES. */
  overflowed = false;

  readonly isOpen = (rule: Rule): boolean => (this.open.get(rule)?.size ?? 0) > 0;

  casesOf(rule: Rule): Case[] {
    return [...(this.open.get(rule)?.values() ?? [])];
  }

  add(match: LogMatch): void {
    const cases = this.open.get(match.rule) ?? new Map<string, Case>();
    this.open.set(match.rule, cases);
    if (match.ends) this.close(cases, match);
    else this.count(cases, match);
  }

  private count(cases: Map<string, Case>, { node, subject, key, times, line }: LogMatch): void {
    const name = [node, subject, key].join(' ');
    let known = cases.get(name);
    if (!known) {
      if (this.size >= MAX_CASES && cases.size >= FEW_CASES) {
        this.overflowed = true;
        return;
      }
      known = { node: kept(node), subject: kept(subject), key: kept(key), count: 0, times, seen: [] };
      cases.set(detached(name), known);
      this.size += 1;
    }
    known.count += 1;
    known.times = Math.min(known.times, times);
    if (known.count <= MAX_SEEN) known.seen.push(detached(line()));
  }

  private close(cases: Map<string, Case>, { node, key }: LogMatch): void {
    for (const [name, known] of cases) {
      if (!mayBeSame(known.node, node) || !mayBeSame(known.key, key)) continue;
      cases.delete(name);
      this.size -= 1;
    }
  }
}

function mayBeSame(a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined || a === b;
}

function kept(word: string | undefined): string | undefined {
  return word && detached(word);
}
