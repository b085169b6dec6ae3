/** docs/inventories.md states these. */
export const LIMITS = {
  /** Of one file, or of what one run of a dynamic inventory prints. */
  sizeMiB: 16,
  hosts: 50_000,
  /** How often hosts may be named in all, since a line with a range names many. */
  mentions: 1_000_000,
  groupDepth: 100,
  folderDepth: 8,
  /** For all runs of one dynamic inventory together. */
  programTimeoutMs: 60_000,
} as const;
