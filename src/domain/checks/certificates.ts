import { validityOf, type Certificate } from '../certificates/certificate.ts';
import { BelayError } from '../errors.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Conditions } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { runsKubeadm } from '../plan/node-plan.ts';
import { visitsOf, type Plan } from '../plan/plan.ts';
import { isCordonedByBelay } from '../rollout/max-unavailable.ts';
import { unlessNotRun } from './not-run.ts';
import { plannedNodesOf, type PlannedNode } from './planned-node.ts';

const ROTATED = /\/kubelet-(client|server)-current\.pem$/;

/** What the plan does to a node: runs kubeadm, only restarts it, or nothing. `no-upgrade` is for `doctor`. */
type NodeAction = 'kubeadm' | 'restart' | 'untouched' | 'no-upgrade';

/** Runs again just before the node's visit, so belay never restarts services onto an expired certificate. */
export function checkOwnCertificates({ name, conditions, nodePlan }: PlannedNode): Finding[] {
  const findings = findingsOn(name, conditions, runsKubeadm(nodePlan) ? 'kubeadm' : 'restart');
  const isRenewal = ['renewal', 'rotation'].includes(nodePlan.operation);
  return isRenewal ? findings.filter(({ id }) => id !== 'certificate-expiring') : findings;
}

/** Covers the nodes that checkOwnCertificates skips: unvisited and half-upgraded ones. These only get warnings. */
export function checkOtherCertificates(state: ClusterState, plan: Plan): Finding[] {
  const checked = new Set(
    plannedNodesOf(state, plan).flatMap(([node]) => (isCordonedByBelay(node) ? [] : node)),
  );
  const visits = visitsOf(plan).filter(({ nodePlan }) => nodePlan.role !== 'etcd');
  const nodePlans = new Map(visits.map(({ node, nodePlan }) => [node.name, nodePlan]));
  return state.nodes.flatMap((node) => {
    const nodePlan = nodePlans.get(node.name);
    // checkNodes already reports a visited node whose conditions could not be read.
    if (checked.has(node) || (nodePlan && node.host?.conditions instanceof BelayError)) return [];
    return certificatesOf(node, nodePlan ? (runsKubeadm(nodePlan) ? 'kubeadm' : 'restart') : 'untouched').map(
      (finding) => (finding.severity === 'blocker' ? { ...finding, severity: 'warning' } : finding),
    );
  });
}

export function certificatesOf(node: InspectedNode, action: NodeAction = 'no-upgrade'): Finding[] {
  return unlessNotRun(node.host?.conditions ?? node.conditions, 'its certificates', (conditions) =>
    findingsOn(node.name, conditions, action),
  ).map((finding) => ({ ...finding, node: node.name }));
}

function findingsOn(node: string, { certificates, nowMs }: Conditions, action: NodeAction): Finding[] {
  return certificates.flatMap((certificate): Finding[] => {
    const { path, namedBy, validToMs, isRenewed } = certificate;
    const validity = validityOf(certificate, nowMs, ROTATED.test(path));
    if (validity === 'valid') return [];
    const about = {
      node,
      subject: path,
      seen: [`valid until ${new Date(validToMs).toISOString()}; named by ${namedBy}`],
      remedy: renewalOf(certificate),
    };
    if (validity === 'expired') {
      const message = `the certificate in ${path} has expired`;
      return [{ ...about, id: 'certificate-expired', severity: 'blocker', message }];
    }
    const message = `the certificate in ${path} expires soon, and ${renewerOf(certificate, action)}`;
    const remedy =
      isRenewed && action === 'kubeadm'
        ? 'none needed if the upgrade reaches this node in time'
        : about.remedy;
    return [{ ...about, id: 'certificate-expiring', severity: 'warning', message, remedy }];
  });
}

function renewerOf({ isRenewed }: Certificate, action: NodeAction): string {
  if (action === 'no-upgrade')
    return isRenewed ? 'an upgrade of Kubernetes would renew it' : 'no upgrade renews it';
  return `this upgrade ${isRenewed && action === 'kubeadm' ? 'renews' : 'does not renew'} it`;
}

function renewalOf({ path, isRenewed, isCa }: Certificate): string {
  if (isCa) return 'belay certs lists what replaces it';
  const isOfKubelet = /kubelet(\.conf|-client)/.test(path);
  return isRenewed || isOfKubelet
    ? 'belay certs renew'
    : "belay certs renew, if one of the cluster's CAs has signed it; or else replace it";
}
