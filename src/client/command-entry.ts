import type { Argument, Option } from 'commander';

export interface CommandEntry {
  name: string;
  summary: string;
  operands?: Argument[];
  options: Option[];
  subcommands?: CommandEntry[];
  /** Loaded lazily, so help is fast and a command loads only its own libraries. Absent if it has only subcommands. */
  load?: () => Promise<{
    /** Takes the operands, then the flags, and returns the exit status. */
    run: (...inputs: never[]) => Promise<number>;
  }>;
}
