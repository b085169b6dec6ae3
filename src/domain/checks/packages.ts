import { needsKubernetes, type ClusterState, type InspectedNode } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit, runtimeChangeOf } from '../operations/upgrade/nodes-to-visit.ts';
import { blocker } from './blocker.ts';

export function checkPackages(state: ClusterState): Finding[] {
  return [
    ...state.nodes.flatMap((node) => (node.isLeftOut ? [] : checkShadow(node, state))),
    ...nodesToVisit(state).flatMap((node) => [...checkUnit(node, state), ...checkKeyrings(node, state)]),
  ];
}

function checkShadow(node: InspectedNode, { spec }: ClusterState): Finding[] {
  const { host } = node;
  const owner = host?.facts.runtimePackages;
  const change = runtimeChangeOf(node, spec);
  if (!host || !owner || change?.packages || !(owner.isShadowed || change?.installs)) return [];
  const { name, version = 'VERSION' } = host.runtime;
  const runs = change?.installs ? 'will run' : 'runs';
  const remedy = change?.installs
    ? `to have ${owner.manager} install it, give --runtime-source package`
    : `to go back to the package: belay upgrade --runtime-source package --runtime-version ${version}`;
  const message = `${name} ${runs} from plain files, which updates of the package ${owner.names[0] ?? ''} do not change`;
  return [{ id: 'runtime-shadowed', severity: 'warning', node: node.name, message, remedy }];
}

function checkUnit(node: InspectedNode, { spec }: ClusterState): Finding[] {
  const file = node.host?.facts.runtimePackages?.editedUnit;
  if (file === undefined || !runtimeChangeOf(node, spec)?.packages) return [];
  const message = `${file} was edited, and the new package would write over it`;
  const remedy = `move the edit into a drop-in of your own (systemctl edit ${file.split('/').at(-1) ?? ''}), then give --ignore hand-edit-lost`;
  return [{ ...blocker('hand-edit-lost', message, remedy, node.name), subject: file }];
}

/** Only info: the rehearsal stages on one node per expiry date, which shows if the repository extended the key. */
function checkKeyrings(node: InspectedNode, { spec }: ClusterState): Finding[] {
  const facts = node.host?.facts;
  const change = runtimeChangeOf(node, spec);
  const movesKubernetes = facts?.layout.installer === 'apt' && needsKubernetes(node, spec.to);
  const movesCrio = change?.name === 'cri-o' && change.packages !== undefined;
  if (!movesKubernetes && !movesCrio) return [];
  return (facts?.expiringKeyrings ?? []).map(({ path, expiresAtMs }) => ({
    id: 'repository-key-renewed',
    severity: 'info',
    node: node.name,
    message: `a key in ${path} is valid only until ${new Date(expiresAtMs).toISOString().slice(0, 10)}; belay renews it if the repository has extended that key`,
    remedy: 'none needed, unless staging fails',
  }));
}
