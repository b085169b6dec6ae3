import { bearsOurCordon } from './allowance.ts';
import type { ClusterIdentity, ClusterNode, KubeadmSettings, Pod, UpgradeLease } from './cluster.ts';
import type { BelayError } from './errors.ts';
import type { Component, HostFacts, KubeletProcess, RuntimeProcess } from './host.ts';
import type { Spec } from './spec.ts';

/** All that a plan and its findings are made from. */
export interface Survey {
  spec: Spec;
  takeOver: boolean;
  cluster: ClusterIdentity;
  kubeadm: KubeadmSettings | undefined;
  lease: UpgradeLease | undefined;
  nodes: SurveyedNode[];
  pods: Pod[];
  downloadErrors: BelayError[];
}

/** A node that was not logged in to, as it is to be left alone, has neither `host` nor `error`. */
export interface SurveyedNode extends ClusterNode {
  host?: HostSurvey;
  error?: BelayError;
}

export interface HostSurvey {
  facts: HostFacts;
  kubelet: KubeletProcess | undefined;
  runtime: RuntimeProcess;
  components: Component[];
}

/** The versions of a control-plane node's API server, scheduler and controller manager. */
export function componentVersions(node: SurveyedNode): string[] {
  return (node.host?.components ?? []).flatMap(({ name, version }) =>
    name !== 'etcd' && version ? [version] : [],
  );
}

/** A node that bears our cordon is unfinished, whatever its version. */
export function isFinished(node: SurveyedNode, to: string): boolean {
  const versions = [node.kubeletVersion, ...componentVersions(node)];
  return !bearsOurCordon(node) && !node.error && versions.every((version) => version === to);
}

export function nodesToVisit({ nodes, spec }: Pick<Survey, 'nodes' | 'spec'>): SurveyedNode[] {
  return nodes.filter((node) => node.os === 'linux' && !isFinished(node, spec.to));
}
