import type { FindingId } from './index.ts';
import type { Severity } from './topic.ts';

export interface Finding {
  id: FindingId;
  severity: Severity;
  node?: string;
  message: string;
  cause?: string;
  seen?: string[];
  /** Lines that begin with `-` for what a file has, and `+` for what it would have. */
  diff?: string[];
  remedy: string;
  /** The object that the finding is about, if that is not a node. */
  subject?: string;
  /** It is a blocker that the user has overridden. */
  ignored?: boolean;
}
