/** The steps that stop and start a node's kubelet, runtime or machine. */
import { patched } from '@temporalio/workflow';
import { describeFileSet, type FileSet } from '../../domain/drivers/file-set.ts';
import { kubernetesFilesOf } from '../../domain/plan/node-plan.ts';
import type { RuntimeSwap } from '../../domain/plan/steps.ts';
import { deadlineOf, withDeadline } from '../../domain/spec.ts';
import type { NodeVisit } from './node-visit.ts';

/** If the node is unreachable for this long, belay leaves it to the guard to start the kubelet. */
const REVIVE_TIMEOUT_MS = 30_000;

export async function stopKubelet(node: NodeVisit): Promise<void> {
  node.exposure = 'restarted';
  node.mayHaveStoppedKubelet = true;
  await node.begin('stopKubelet', 'Arm the guard and stop the kubelet').stopKubelet(node.assignment);
}

export async function swapRuntime(
  node: NodeVisit,
  { change, stale }: RuntimeSwap,
  files: FileSet,
): Promise<void> {
  const activities = node.begin(
    'runtime',
    `Switch the runtime to the ${describeFileSet(files)} files`,
    'swapRuntime',
  );
  await activities.swapRuntime(node.assignment, files);
  if (change ?? stale) node.noteChange();
}

/** Returns false and changes nothing if the restart would break containers that must keep running. */
export async function restartRuntime(node: NodeVisit, recreatePods: boolean): Promise<boolean> {
  const { exposure, mayHaveStoppedKubelet } = node;
  node.exposure = 'restarted';
  node.mayHaveStoppedKubelet = true;
  const activities = node.begin('runtime', 'Stop the kubelet and restart the runtime', 'swapRuntime');
  const restarted = await activities.restartRuntime(node.assignment, recreatePods);
  if (restarted) node.noteChange();
  else Object.assign(node, { exposure, mayHaveStoppedKubelet });
  return restarted;
}

export async function awaitRuntime(node: NodeVisit): Promise<void> {
  await node.begin('runtime', 'Wait for a CRI answer').awaitRuntime(node.assignment);
}

export async function startKubelet(node: NodeVisit, files: FileSet): Promise<void> {
  const summary = `Start the kubelet on the ${describeFileSet(files)} files`;
  await ((kubernetesFilesOf(node.nodePlan)?.packages ?? node.operation.mayInstallPackages)
    ? node.begin('startKubelet', summary, 'packages').installAndStartKubelet(node.assignment, files)
    : node.begin('startKubelet', summary).startKubelet(node.assignment, files));
  node.mayHaveStoppedKubelet = false;
  node.noteChange();
}

/** Starts a kubelet that a failed step may have left stopped. It disrupts nothing, so it waits for no slot. */
export async function reviveKubelet(node: NodeVisit): Promise<void> {
  if (!node.mayHaveStoppedKubelet || !patched('revive-kubelet')) return;
  node.mayHaveStoppedKubelet = false;
  node.nextRound();
  const timeoutMs = Math.min(deadlineOf(node.assignment.spec, 'unreachable'), REVIVE_TIMEOUT_MS);
  const spec = withDeadline(node.assignment.spec, 'unreachable', timeoutMs);
  const activities = node.begin('startKubelet', 'Check that the kubelet runs', 'packages', spec);
  await activities.reviveKubelet({ ...node.assignment, spec });
}

export async function reboot(node: NodeVisit): Promise<void> {
  node.exposure = 'restarted';
  node.mayHaveStoppedKubelet = true;
  await node.begin('reboot', 'Reboot, and wait for a new boot id').reboot(node.assignment);
  node.noteChange();
  await awaitRuntime(node);
  const activities = node.begin('reboot', 'Check that the kubelet started after the runtime', 'startKubelet');
  await activities.proveBootOrder(node.assignment);
  node.mayHaveStoppedKubelet = false;
}
