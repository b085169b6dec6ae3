export type Severity = 'blocker' | 'warning' | 'info';

interface MayBlock {
  severities: ['blocker', ...Severity[]];
  /**
   * Whether `--ignore` turns it into a warning. Not where there would be no plan to run, or one that does
   * harm whatever its owner knows; nor where it is given by something that `--ignore` does not reach.
   */
  overridable: boolean;
}

interface NeverBlocks {
  /** Empty for an id that only the error of a step has. */
  severities: Exclude<Severity, 'blocker'>[];
  overridable?: never;
}

export type Entry = (MayBlock | NeverBlocks) & {
  /** When it is given, in Markdown. */
  when: string;
  /** The target will never be installed, so the plan downloads nothing. */
  rulesOutTarget?: true;
};

/** A section of docs/reference/findings.md. Written with `satisfies`, so that the compiler keeps its ids. */
export interface Topic {
  title: string;
  /** What holds for all of its entries, in Markdown. */
  note?: string;
  /** By id. */
  entries: Record<string, Entry>;
}
