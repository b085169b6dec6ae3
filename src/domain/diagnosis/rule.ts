import type { Severity } from '../findings/topic.ts';

export interface Explanation {
  cause: string;
  remedy: string;
}

/** One wording by which a log tells of a failure, or of its end. */
export interface Sign {
  /**
   * A space in it matches any gap or none, since wrapping adds and drops spaces. Every repeat in it is bounded.
   * It may capture `subject`, `node`, and `key`: the container or pod that a later line may show to be well.
   */
  pattern: RegExp;
  /** Words that every match holds, in 8 characters or more besides spaces. They spare other lines the pattern. */
  keyword?: string;
  /** What a pattern cannot ask of its own groups. */
  when?: (groups: Partial<Record<string, string>>) => boolean;
  /** For a line that healthy systems write now and then: how often it takes to mean trouble. */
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
  /** Rules that name the cause of what this one sees. Where one of them speaks, this one is silent. */
  yieldsTo?: string[];
}
