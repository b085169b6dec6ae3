import type { ErrorDetails } from '../errors.ts';

/** Why something is not as it should be, or not yet. */
export interface Problem extends ErrorDetails {
  message: string;
}
