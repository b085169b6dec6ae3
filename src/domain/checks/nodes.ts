import { bearsOurCordon } from '../allowance.ts';
import { groupedBy } from '../groups.ts';
import type { Plan } from '../plan.ts';
import { prospectsOf, type Prospect } from '../prospect.ts';
import { canRehearse } from '../rehearsal.ts';
import { nodesToVisit, type Survey, type SurveyedNode } from '../survey.ts';
import { listSome } from '../words.ts';
import { checkDisks } from './disks.ts';
import { checkFatalEdits } from './fatal-edits.ts';
import { checkHandEdits } from './hand-edits.ts';
import { checkRejections } from './rejections.ts';
import { checkRestart } from './restart.ts';
import { checkRuntimeFit } from './runtime-fit.ts';
import { checkClocks, checkSystem } from './system.ts';
import type { Finding } from '../findings/finding.ts';
import { judging } from './not-run.ts';

/** These run in the plan, and again just before the node's turn. */
export function checkProspect(prospect: Prospect): Finding[] {
  return [checkDisks, checkSystem, checkRestart, checkRejections, checkFatalEdits].flatMap((check) =>
    check(prospect),
  );
}

export function checkNodes(survey: Survey, plan: Plan): Finding[] {
  const byNode = [...groupedBy(prospectsOf(survey, plan), ([{ name }]) => name).values()];
  return [
    ...byNode.flatMap(checkVisits),
    ...checkClocks(byNode.map(([[, first]]) => first)),
    ...nodesToVisit(survey).flatMap(({ name: node, host }) =>
      [
        ...judging(host?.conditions, 'its disks, certificates and settings', () => []),
        ...judging(host?.intended, 'hand edits to its manifests', () => []),
      ].map((finding) => ({ ...finding, node })),
    ),
  ];
}

/** What several hops would meet alike is told once, of the first. */
function checkVisits(visits: [SurveyedNode, Prospect][]): Finding[] {
  const told = new Set<string>();
  return visits.flatMap(([node, prospect]) => {
    const keyOf = ({ id, severity, subject, message }: Finding): string =>
      [id, severity, subject, message.replaceAll(prospect.profile.kubeletTo, '')].join(' ');
    const findings = checkVisit(node, prospect).filter((finding) => !told.has(keyOf(finding)));
    for (const finding of findings) told.add(keyOf(finding));
    return findings;
  });
}

function checkVisit(node: SurveyedNode, prospect: Prospect): Finding[] {
  return [
    // An upgrade that takes a half-done node over mends it, whatever state its files are in. kubeadm still runs there.
    ...(bearsOurCordon(node)
      ? checkFatalEdits(prospect)
      : [...checkProspect(prospect), ...checkChanges(node, prospect)]),
    ...checkHandEdits(prospect),
    ...checkRuntimeFit(node, prospect),
    ...(canRehearse(prospect) ? [] : notRehearsed(prospect)),
  ];
}

/** Edits that nobody has seen at work, as the kubelet has not read them yet. */
function checkChanges({ name: node, host }: SurveyedNode, { conditions: { kubelet } }: Prospect): Finding[] {
  if (!kubelet?.runningFlags || !host?.kubelet) return [];
  const { flags, runningFlags, configPath, configModifiedMs } = kubelet;
  const [next, running] = [flags, runningFlags].map(
    (all) => new Set(all.map(({ name, value }) => `${name}=${value}`)),
  );
  const differing = [...flags, ...runningFlags].filter(({ name, value }) => {
    return !(next?.has(`${name}=${value}`) && running?.has(`${name}=${value}`));
  });
  const changed = [
    ...new Set(differing.map(({ name }) => `--${name}`)),
    // Both times are rounded down to a second.
    ...(configModifiedMs > host.kubelet.startedAtMs + 1000 ? [configPath] : []),
  ];
  if (changed.length === 0) return [];
  const message = `${listSome(changed)} changed after its kubelet started, and will take effect with the upgrade`;
  const remedy = 'try that first, on its own: systemctl daemon-reload; systemctl restart kubelet';
  return [{ id: 'kubelet-settings-changed', severity: 'warning', node, message, remedy }];
}

function notRehearsed({ name: node, profile, facts }: Prospect): Finding[] {
  if (!profile.image && facts.layout.supervisor !== 'container') return [];
  const message = 'what the new version rejects: not checked, as its programs come in an image';
  const remedy = profile.image
    ? 'try the image on one node first'
    : 'none needed: staging checks that before any change';
  return [{ id: 'check-not-run', severity: 'info', node, message, remedy }];
}
