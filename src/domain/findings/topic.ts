export type Severity = 'blocker' | 'warning' | 'info';

interface MayBlock {
  severities: ['blocker', ...Severity[]];
  /**
   * Whether `--ignore` turns the blocker into a warning. False if there would be no plan to run, if the plan
   * would do harm in any case, or if the finding comes from a place where `--ignore` does not apply.
   */
  overridable: boolean;
}

interface NeverBlocks {
  /** Empty for an id that appears only in a step's error. */
  severities: Exclude<Severity, 'blocker'>[];
  overridable?: never;
}

export type Entry = (MayBlock | NeverBlocks) & {
  /** When belay reports this finding, in Markdown. */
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
