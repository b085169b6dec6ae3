/** docs/reference/inventories.md lists these limits. */
export const LIMITS = {
  /** The size of one file, or of the output of one run of a dynamic inventory. */
  sizeMiB: 16,
  /** The length of one line of INI. */
  lineMiB: 1,
  hosts: 50_000,
  /** The entries in one list or mapping of hosts or groups. */
  items: 100_000,
  /** How often hosts may be named in all, since a line with a range names many. */
  mentions: 1_000_000,
  /** How often groups may be named in all, since an alias names many. */
  groupMentions: 200_000,
  /** The total of host and group memberships, including inherited ones. */
  memberships: 2_000_000,
  groupDepth: 100,
  /** The depth of nested mappings and lists in YAML and JSON. Each group takes two levels. */
  nesting: 300,
  /** The keys that YAML's `<<` may copy in all. */
  mergedKeys: 1_000_000,
  /** Above this many values (about 25,000 hosts of four variables each), errors name the key and not the line. */
  valuesForLines: 300_000,
  folderDepth: 8,
  /** For all runs of one dynamic inventory together. */
  programTimeoutMs: 60_000,
  /** Added to `programTimeoutMs`, since Ansible starts a process for each host whose templates it evaluates. */
  ansibleMsPerHost: 200,
  /** A listing repeats each group's variables for each of its hosts. */
  ansibleOutputMiB: 256,
} as const;
