import type { NodeVisit } from '../../visit/node-visit.ts';
import { reboot } from '../../visit/restart.ts';

export async function installUpdates(node: NodeVisit): Promise<void> {
  node.noteChange();
  await node.begin('updates', 'Install the updates').installUpdates(node.assignment);
}

export async function runCommand(node: NodeVisit): Promise<void> {
  node.noteChange();
  await node.begin('command', "Run the operator's command").runCommand(node.assignment);
}

export async function setCgroups(node: NodeVisit, files: 'target' | 'snapshot'): Promise<void> {
  const summary = files === 'target' ? 'Make the next boot use cgroup v2' : 'Put the old boot settings back';
  node.noteChange();
  await node.begin('reboot', summary).setCgroups(node.assignment, files);
}

export async function rebootIfNeeded(node: NodeVisit): Promise<void> {
  const activities = node.begin('reboot', 'Ask whether the node needs a reboot');
  if (await activities.needsReboot(node.assignment)) await reboot(node);
}
