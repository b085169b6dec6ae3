import type { Severity } from '../findings/topic.ts';

export interface Explanation {
  cause: string;
  remedy: string;
}

/** One log pattern that shows a failure, or shows that it is over. */
export interface Sign {
  /**
   * A space in it matches any gap or none, since wrapping adds and drops spaces. Every repeat in it is bounded.
   * It may capture `subject`, `node`, and `key`: the container or pod that a later line may show to have recovered.
   */
  pattern: RegExp;
  /** Text that every match contains, of at least 8 non-space characters. Lines without it skip the pattern. */
  keyword?: string;
  /** A further condition on the captured groups, which a regular expression cannot express. */
  when?: (groups: Partial<Record<string, string>>) => boolean;
  /** For a line that healthy systems also log now and then: how many matches count as a failure. */
  times?: number;
}

/** Rules are written `as const satisfies Rule`, which makes their ids part of `FindingId`. */
export interface Rule<Id extends string = string> {
  id: Id;
  severity: Severity;
  /** The failure in a few words. */
  message: string;
  explain: (subject?: string) => Explanation;
  signs: Sign[];
  /** A later line that shows the failure to be over. */
  endedBy?: Sign[];
  /** Rules that find this failure's root cause. If one of them matches on a node, this rule is not reported there. */
  yieldsTo?: string[];
}
