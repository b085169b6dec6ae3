import { BelayError } from './errors.ts';
import { groupedBy } from './groups.ts';
import type { KubeadmConfigs } from './outlook.ts';
import { visitsOf, type Plan, type Profile } from './plan.ts';
import type { Conditions, Intended } from './preflight.ts';
import type { Spec } from './spec.ts';
import type { Survey, SurveyedNode } from './survey.ts';
import type { Declared, HostFacts } from './facts/host.ts';
import type { Verdict } from './facts/rehearsal.ts';

/** A node beside what is to be done to it: all that its own checks need, in a plan and again at its turn. */
export interface Prospect {
  name: string;
  facts: HostFacts;
  conditions: Conditions;
  profile: Profile;
  spec: Spec;
  configs?: KubeadmConfigs;
  intended?: Intended;
  declared?: Declared;
  /** Those of all its hops: a hand edit that any of them rejects is not kept. */
  verdicts: Verdict[];
  /** Its new files and images are there already. */
  isStaged?: boolean;
  /** The visit before, which leaves its kubelet and has no prospect of its own, takes etcd's snapshot. */
  followsSnapshot?: boolean;
}

export function prospectOf(node: SurveyedNode, profile: Profile, survey: Survey): Prospect | undefined {
  const { name, host } = node;
  const conditions = unlessFailed(host?.conditions);
  if (!host || !conditions || profile.etcd) return undefined;
  return {
    name,
    facts: host.facts,
    conditions,
    profile,
    spec: survey.spec,
    configs: unlessFailed(survey.seen?.kubeadmConfigs),
    intended: unlessFailed(host.intended),
    declared: host.declared,
    verdicts: survey.rehearsal?.verdicts.get(name) ?? [],
  };
}

/** One for each visit that restarts a kubelet, node by node, and for one node in the order of its hops. */
export function prospectsOf(survey: Survey, plan: Plan): [SurveyedNode, Prospect][] {
  const visits = groupedBy(visitsOf(plan), ({ node }) => node.name);
  return survey.nodes.flatMap((node) =>
    (visits.get(node.name) ?? []).flatMap(({ profile }, index, own): [SurveyedNode, Prospect][] => {
      const prospect = profile.leavesKubelet ? undefined : prospectOf(node, profile, survey);
      const before = own[index - 1]?.profile;
      const followsSnapshot = before?.leavesKubelet && before.snapshotsEtcd;
      return prospect ? [[node, { ...prospect, followsSnapshot }]] : [];
    }),
  );
}

function unlessFailed<Sight>(sight: Sight | BelayError | undefined): Sight | undefined {
  return sight instanceof BelayError ? undefined : sight;
}
