/** docs/reference/inventories.md states these. */
export const LIMITS = {
  /** Of one file, or of what one run of a dynamic inventory prints. */
  sizeMiB: 16,
  /** Of one line of INI. */
  lineMiB: 1,
  hosts: 50_000,
  /** Of one list or mapping of hosts or groups. */
  items: 100_000,
  /** How often hosts may be named in all, since a line with a range names many. */
  mentions: 1_000_000,
  /** How often groups may be named in all, since an alias names many. */
  groupMentions: 200_000,
  /** Of hosts and groups in groups, counting the inherited ones. */
  memberships: 2_000_000,
  groupDepth: 100,
  /** Of YAML's and JSON's mappings and lists. Each group takes two. */
  nesting: 300,
  /** The keys that YAML's `<<` may copy in all. */
  mergedKeys: 1_000_000,
  /** In a larger file an error names the key and not the line: about 25,000 hosts with four variables each. */
  valuesForLines: 300_000,
  folderDepth: 8,
  /** For all runs of one dynamic inventory together. */
  programTimeoutMs: 60_000,
  /** Added to that, since Ansible starts a process for each host whose templates it evaluates. */
  ansibleMsPerHost: 200,
  /** A listing repeats each group's variables for each of its hosts. */
  ansibleOutputMiB: 256,
} as const;
