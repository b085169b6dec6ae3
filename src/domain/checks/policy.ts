import { membersToUpgrade } from '../etcd-survey.ts';
import { isTooFarBehind } from '../hops.ts';
import { tokenObjection } from '../outside.ts';
import { usualDurationMs, type Plan } from '../plan.ts';
import { isNamedBy } from '../pools.ts';
import { needsKubernetes, type Survey } from '../survey.ts';
import { nextOpening } from '../windows.ts';
import { count, formatDuration, listSome } from '../words.ts';
import { blocker } from './blocker.ts';
import { checkUnusedSettings } from './unused-settings.ts';
import type { Finding } from '../findings/finding.ts';

/** Windows come round every week, so any week will do. */
const SOME_MONDAY_MS = Date.UTC(2024, 0, 1);

/** Whether what was asked of the rollout can be done. */
export function checkPolicy(survey: Survey, plan: Plan): Finding[] {
  return [
    ...checkWords(survey),
    ...checkLimit(survey),
    ...checkWindows(survey, plan),
    ...checkGates(survey),
    ...checkUnusedSettings(survey, plan),
  ];
}

/** A slip of the keyboard would take out the very nodes that were to be spared. */
function checkWords({ spec, nodes }: Survey): Finding[] {
  const settings = {
    '--limit': spec.limit ?? [],
    poolOrder: spec.poolOrder ?? [],
    maxUnavailablePer: Object.keys(spec.maxUnavailablePer ?? {}).map((label) => `${label}=*`),
  };
  return Object.entries(settings).flatMap(([setting, words]) =>
    words
      .filter((word) => !nodes.some((node) => isNamedBy(word.replace(/^!/, ''), node)))
      .map((subject) => ({
        ...blocker(
          'choice-matches-nothing',
          `${setting} has ${subject}, which is no node's name, label or group`,
          'see: kubectl get nodes --show-labels',
        ),
        subject,
      })),
  );
}

function checkLimit(survey: Survey): Finding[] {
  const {
    spec: { to },
    nodes,
  } = survey;
  const members = membersToUpgrade(survey).map(({ name }) => name);
  const out = nodes.filter(({ isLeftOut, os }) => isLeftOut && os === 'linux');
  if (out.length === 0) return [];
  const needed = out.filter((node) => {
    if (members.includes(node.name)) return true;
    return node.role === 'control-plane'
      ? needsKubernetes(node, to)
      : to !== undefined && isTooFarBehind(node.kubeletVersion, to);
  });
  const names = (some: typeof nodes): string => listSome(some.map(({ name }) => name));
  if (needed.length > 0) {
    const message = `--limit leaves out ${names(needed)}, which may not stay behind the rest`;
    return [
      blocker('limit-breaks-skew', message, 'add them; --limit control-plane moves the control plane alone'),
    ];
  }
  const message = `--limit leaves ${count(out.length, 'node')} alone: ${names(out)}`;
  return [
    {
      id: 'nodes-left-out',
      severity: 'info',
      message,
      remedy: 'the same upgrade with no --limit visits those that need it',
    },
  ];
}

function checkWindows({ spec: { windows } }: Survey, { profiles }: Plan): Finding[] {
  const longestMs = Math.max(0, ...profiles.map(usualDurationMs));
  if (!windows || nextOpening(windows, SOME_MONDAY_MS, longestMs)) return [];
  return [
    blocker(
      'windows-too-short',
      `no window lasts the ${formatDuration(longestMs)} that a node takes`,
      'give a longer one',
    ),
  ];
}

function checkGates({ spec: { gates = [] } }: Survey): Finding[] {
  return gates.flatMap((gate) => {
    const objection = gate.kind !== 'command' && gate.token && tokenObjection(gate.url);
    return objection ? [blocker('gate-token-exposed', objection.message, objection.remedy)] : [];
  });
}
