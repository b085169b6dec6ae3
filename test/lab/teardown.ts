import { existsSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt, run } from './command.ts';
import { labId, paths } from './layout.ts';
import { operatorExists } from './operator.ts';
import { waitFor } from './wait.ts';

const CGROUP_ROOT = '/sys/fs/cgroup';

/**
 * Removes a lab in any state, half-built included: it asks the kernel what exists, and trusts no
 * record. A node's mounts and links need no removing, since they end with its namespaces.
 */
export async function tearDown(): Promise<void> {
  await rm(paths.shape, { force: true });
  // The operator's processes go first, because they include what would boot a killed node again.
  await waitFor("the processes in the operator's namespace to end", async () => {
    const pids = await operatorPids();
    pids.forEach(kill);
    return pids.length === 0;
  });
  await waitFor("the nodes' processes to end", () => {
    const groups = nodeCgroups().flatMap(deepestFirst);
    groups.flatMap(pidsIn).forEach(kill);
    for (const group of groups) rmdirSync(group);
    return true;
  });
  if (operatorExists()) await run(['ip', 'netns', 'delete', labId]);
  await run(['rm', '-rf', '--one-file-system', paths.cluster, paths.unfinished]);
}

async function operatorPids(): Promise<number[]> {
  if (!operatorExists()) return [];
  // This fails, and rightly lists nothing, if a run was killed in the middle of creating the namespace.
  const { stdout } = await attempt(['ip', 'netns', 'pids', labId]);
  return parsePids(stdout);
}

/** cgroup v2 has one tree, at the root. v1 has one for each controller, a level down. */
function nodeCgroups(): string[] {
  const trees = existsSync(join(CGROUP_ROOT, 'cgroup.controllers')) ? [CGROUP_ROOT] : subfolders(CGROUP_ROOT);
  return trees.flatMap((tree) =>
    subfolders(tree).filter((group) => group.startsWith(join(tree, `${labId}-`))),
  );
}

function deepestFirst(group: string): string[] {
  return [...subfolders(group).flatMap(deepestFirst), group];
}

function subfolders(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map((entry) => join(folder, entry.name));
}

function pidsIn(group: string): number[] {
  return parsePids(readFileSync(join(group, 'cgroup.procs'), 'utf8'));
}

function parsePids(lines: string): number[] {
  return lines
    .split('\n')
    .map(Number)
    .filter((pid) => pid > 0);
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
