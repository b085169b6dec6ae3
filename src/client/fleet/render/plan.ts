import { indexesIn, type Fleet, type StageRules } from '../../../domain/fleet/fleet.ts';
import { count, formatDuration, listSome } from '../../../domain/format.ts';
import { describeHealthGate } from '../../../domain/integrations/integrations.ts';
import { commandOf } from '../../../domain/operations/index.ts';
import { describePlanTarget } from '../../../domain/plan/plan.ts';
import { findingsDocument, planDocument } from '../../render/documents.ts';
import { blockerMarkdown, planMarkdown } from '../../render/markdown.ts';
import * as markup from '../../render/markup.ts';
import { blockerLines, describeWork, planLines } from '../../render/plan.ts';
import { blocks, bold, dim, paragraph, table, toned, type Line } from '../../render/text.ts';
import { isBlocked, needsWork, type FleetPlanning, type PlannedCluster } from '../planning.ts';
import { stageFields } from './documents.ts';

/** Each cluster's own plan, and then the stages. */
export function fleetPlanLines(planning: FleetPlanning, width: number): Line[] {
  const plans = planning.clusters.map(({ name, planning: own }) =>
    'blocker' in own
      ? blocks([[bold(name)]], blockerLines(own.blocker, width))
      : planLines(own.report, own.spec, own.server, width),
  );
  const rule: Line[] = [[dim('─'.repeat(Math.min(width, 80)))]];
  return blocks(...plans.flatMap((plan) => [plan, rule]), stagesLines(planning, width, Infinity));
}

export function stagesLines(planning: FleetPlanning, width: number, mostClusters: number): Line[] {
  const stages = planning.stages.map((stage, at): Line[] => {
    const clusters = planning.clusters.filter((cluster) => cluster.stage === at);
    const more = clusters.length - mostClusters;
    return [
      [bold(`${at + 1}. ${stage.name}`), dim(`  ${paceOf(stage, clusters.length)}`)],
      ...table(
        clusters.slice(0, mostClusters).map((cluster) => ['   ' + cluster.name, ...summaryOf(cluster)]),
      ),
      ...(more > 0 ? [[dim(`   and ${more} more`)]] : []),
      ...(clusters.length > 0 ? rulesOf(stage) : []).flatMap((words) =>
        paragraph(['   '], dim(words), width),
      ),
    ];
  });
  const mark = planning.clusters.some(isBlocked) ? toned('bad', '✗ ') : toned('good', '✓ ');
  return blocks([[bold(`Fleet ${planning.name}`)]], ...stages, paragraph([mark], verdictOf(planning), width));
}

export function fleetPlanMarkdown(planning: FleetPlanning): Line[] {
  const { name, stages, clusters } = planning;
  const head = markup.linesOf([
    [`# ${markup.text(`Fleet ${name}`)}`],
    [markup.text(verdictOf(planning))],
    markup.table(
      ['Stage', 'Cluster', 'Version', 'Work'],
      clusters.map((cluster) => [stages[cluster.stage]?.name ?? '', cluster.name, ...summaryOf(cluster)]),
    ),
    stages.map((stage, at) => {
      const size = clusters.filter((cluster) => cluster.stage === at).length;
      return `- ${markup.text(`${stage.name}: ${[paceOf(stage, size), ...rulesOf(stage)].join('; ')}`)}`;
    }),
  ]);
  const plans = clusters.map(({ name: cluster, planning: own }) =>
    'blocker' in own
      ? [[`# ${markup.text(cluster)}`], [], ...blockerMarkdown(own.blocker).slice(2)]
      : planMarkdown(own.report, own.spec, own.server),
  );
  return blocks(head, ...plans);
}

/** A line for each stage, and one for each of its rules. */
export function rulesOfStages(fleet: Fleet): string[] {
  return fleet.stages.flatMap((stage, at) => [
    `${at + 1}. ${stage.name}  ${paceOf(stage, indexesIn(fleet, at).length)}`,
    ...rulesOf(stage).map((words) => `   ${words}`),
  ]);
}

export function fleetPlanDocument({ name, purpose, stages, clusters }: FleetPlanning): object {
  return {
    fleet: name,
    purpose,
    stages: stages.map(stageFields),
    clusters: clusters.map((cluster) => {
      const { planning: own } = cluster;
      return {
        name: cluster.name,
        stage: stages[cluster.stage]?.name,
        blocked: isBlocked(cluster),
        changes: needsWork(cluster),
        plan: 'blocker' in own ? findingsDocument([own.blocker]) : planDocument(own.report, own.spec),
      };
    }),
  };
}

export function questionOnFleet({ name, purpose, clusters }: FleetPlanning): string {
  return `Run ${commandOf(purpose)} on ${count(clusters.filter(needsWork).length, 'cluster')} of the fleet ${name}?`;
}

function summaryOf(cluster: PlannedCluster): [version: string, work: string] {
  const { planning } = cluster;
  if ('blocker' in planning) return ['', `blocked: ${planning.blocker.id}`];
  const { plan, findings } = planning.report;
  const blockers = new Set(findings.filter(({ severity }) => severity === 'blocker').map(({ id }) => id));
  const warnings = findings.filter(({ severity }) => severity === 'warning').length;
  const work = [describeWork(plan) || 'nothing to do', ...(warnings > 0 ? [count(warnings, 'warning')] : [])];
  return [
    describePlanTarget(plan),
    blockers.size > 0 ? `blocked: ${listSome([...blockers])}` : work.join(', '),
  ];
}

function paceOf({ width }: StageRules, size: number): string {
  if (size === 0) return 'left out';
  const atOnce = Math.min(width, size);
  return count(size, 'cluster') + (size === 1 ? '' : `, ${atOnce === 1 ? 'one' : atOnce} at a time`);
}

function rulesOf({ approval, windows, gates, soakMs }: StageRules): string[] {
  return [
    ...(approval ? ['waits for your approval first'] : []),
    ...(windows ? [`a cluster starts only in ${windows.join(' or ')}`] : []),
    ...(gates ?? []).map((gate) => `gate: ${describeHealthGate(gate)}`),
    ...(soakMs === undefined ? [] : [`then soaks for ${formatDuration(soakMs)}`]),
  ];
}

function verdictOf({ clusters }: FleetPlanning): string {
  const blocked = clusters.filter(isBlocked).map(({ name }) => name);
  if (blocked.length > 0)
    return `Blocked in ${listSome(blocked, 10)}. No node has been changed. To go on without a cluster, add --skip NAME.`;
  const work = clusters.filter(needsWork).length;
  return work > 0
    ? `Ready for ${count(work, 'cluster')}. Each is planned again at its turn, and waits for you if that would do more.`
    : 'No cluster needs anything.';
}
