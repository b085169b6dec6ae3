import { bearsOurCordon } from '../allowance.ts';
import type { RuntimeProcess } from '../host.ts';
import type { Finding } from '../plan.ts';
import { componentsObjection, runtimeObjection } from '../proof.ts';
import { nodesToVisit, type Survey, type SurveyedNode } from '../survey.ts';
import { majorOf } from '../version.ts';

/** A node must work before its upgrade, or there would be nothing proved to go back to. */
export function checkServices(survey: Survey): Finding[] {
  return nodesToVisit(survey).flatMap((node) => {
    // A node that an upgrade left half done has its snapshot already.
    if (!node.host || bearsOurCordon(node)) return [];
    const trouble = troubleOf(node);
    if (!trouble) return checkStaleRuntime(node.name, node.host.runtime);
    const remedy = 'mend the node first, or remove it from the cluster';
    return [{ id: 'node-unhealthy', severity: 'blocker', node: node.name, message: trouble, remedy }];
  });
}

function troubleOf({ host, ready, notReadyReason }: SurveyedNode): string | undefined {
  if (!host?.kubelet) return 'its kubelet is not running';
  if (!ready) return `it is not ready: ${notReadyReason ?? 'no reason given'}`;
  return (runtimeObjection(host.runtime, true) ?? componentsObjection(host.components))?.message;
}

function checkStaleRuntime(node: string, { name, version, versionOnDisk, stale }: RuntimeProcess): Finding[] {
  if (!stale) return [];
  const message = `${name} ${version} is running, but its file has been replaced by ${versionOnDisk ?? 'one that does not run'}`;
  const safe = version && versionOnDisk && majorOf(version) === majorOf(versionOnDisk);
  return [
    {
      id: 'runtime-not-restarted',
      severity: safe ? 'warning' : 'blocker',
      node,
      message,
      remedy: safe
        ? 'none needed: belay restarts it during the visit, and puts the running one back if that fails'
        : 'live containers may not survive that restart: drain the node and reboot it, or restore the file',
    },
  ];
}
