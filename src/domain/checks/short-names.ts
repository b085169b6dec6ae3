import { getsNewSystem } from '../distributions/index.ts';
import { unlessFailed } from '../errors.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Pod } from '../facts/cluster.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { nodesToVisit, runtimeChangeOf } from '../operations/upgrade/nodes-to-visit.ts';
import { nodeBoundPodOf } from '../proof/proof.ts';
import type { Spec } from '../spec.ts';
import { isOlder } from '../version.ts';
import { blocker } from './blocker.ts';
import { unlessNotRun } from './not-run.ts';

const ENFORCED_FROM = '1.34.0';
const REMEDY =
  'give those images their full names; or leave one entry in unqualified-search-registries; or set short_name_mode = "disabled" under [crio.image] in /etc/crio/crio.conf.d';

/** CRI-O 1.34 refuses an ambiguous short image name even if the image is cached, and a pod may move to any node. */
export function checkShortNames(state: ClusterState): Finding[] {
  const nodes = nodesToVisit(state).filter((node) => startsEnforcing(node, state.spec));
  if (nodes.length === 0) return [];
  const pods = state.pods.filter(({ runtimeUse, finished, controller }) => {
    // A finished Job's pod counts, since its CronJob's next run uses the same images.
    return runtimeUse !== undefined && (!finished || controller !== undefined);
  });
  const byHome = groupedBy(pods, (pod) => (nodeBoundPodOf(pod) ? pod.node : undefined));
  const movable = new Map<string, string[]>();

  return nodes.flatMap(({ name: node, host }) => {
    const files = unlessFailed(host?.conditions)?.runtimeFiles;
    const findings = unlessNotRun(files?.shortNames, 'image names with no registry', (names) => {
      const { searchRegistries, aliases, isEnforced } = names;
      if (!isEnforced || searchRegistries.length < 2) return [];
      // Cached by alias list: most nodes have the same aliases, and a cluster may have 150,000 pods.
      const key = aliases.join();
      const anywhere = movable.get(key) ?? refusedAmong(byHome.get(undefined) ?? [], aliases);
      movable.set(key, anywhere);
      const own = refusedAmong(byHome.get(node) ?? [], aliases);
      if (own.length + anywhere.length === 0) return [];
      const message = `CRI-O 1.34 will not choose between ${listSome(searchRegistries)} for ${listSome(own.concat(anywhere), 10)}`;
      return [blocker('short-name-ambiguous', message, REMEDY)];
    });
    return findings.map((finding) => ({ ...finding, node }));
  });
}

function startsEnforcing(node: InspectedNode, spec: Spec): boolean {
  if (node.host?.runtime.name !== 'cri-o') return false;
  const change = runtimeChangeOf(node, spec);
  const { version, versionOnDisk } = node.host.runtime;
  const from = change?.from ?? version;
  const to = getsNewSystem(node, spec) ? (spec.runtime.version ?? spec.to) : (change?.to ?? versionOnDisk);
  return (
    from !== undefined && to !== undefined && isOlder(from, ENFORCED_FROM) && !isOlder(to, ENFORCED_FROM)
  );
}

/** The short image names that have no alias, each as `library/app of ReplicaSet shop/web`. */
function refusedAmong(pods: Pod[], aliases: string[]): string[] {
  const known = new Set(aliases);
  const uses = pods.flatMap(({ namespace, name, controller, mirror, runtimeUse }) => {
    const owner = controller && !mirror ? controller : { kind: 'pod', name };
    return (runtimeUse?.shortImages ?? [])
      .filter((image) => !known.has(image))
      .map((image) => `${image} of ${owner.kind} ${namespace}/${owner.name}`);
  });
  return [...new Set(uses)].sort();
}
