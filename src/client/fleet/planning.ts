/** Plans every cluster of a fleet, and turns the plans into the fleet workflow's input. */
import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import type { FleetFile } from '../../config/fleet.ts';
import { badInput } from '../../config/problems.ts';
import type { Sources } from '../../config/sources.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Fleet, Member } from '../../domain/fleet/fleet.ts';
import { scopeOf } from '../../domain/fleet/scope.ts';
import { explainLocal } from '../../domain/local-errors.ts';
import type { Purpose } from '../../domain/operations/index.ts';
import { hasWork } from '../../domain/plan/plan.ts';
import { hasBlockers } from '../../domain/plan/report.ts';
import { withPinnedHops } from '../../domain/plan/saved-plan.ts';
import { upgradeIdFor } from '../../domain/rollout/workflow.ts';
import type { Access } from '../../domain/spec.ts';
import { operator } from '../operator.ts';
import type { Planning, PlanningBlocked } from '../planning.ts';
import { Screen } from '../render/screen.ts';
import type { Line } from '../render/text.ts';

const PLANS_AT_ONCE = 4;
/** Temporal takes a payload of 2 MiB, and a continue-as-new adds the progress to this. */
const MAX_INPUT_BYTES = 1.25 * 2 ** 20;

export interface PlannedCluster {
  name: string;
  stage: number;
  planning: (Omit<Planning, 'access'> & { access?: Access }) | PlanningBlocked;
}

export interface FleetPlanning extends Omit<FleetFile, 'clusters'> {
  purpose: Purpose;
  clusters: PlannedCluster[];
}

export type Planner = (sources: Sources, progress: Screen) => Promise<Planning | PlanningBlocked>;

/** Names the cluster in all that its planner says. */
class ClusterScreen extends Screen {
  constructor(
    private readonly shared: Screen,
    private readonly name: string,
  ) {
    super(process.stderr);
  }

  override print(lines: Line[]): void {
    if (lines.length > 0) this.shared.print([[`${this.name}:`], ...lines]);
  }

  override busy(activity: string): void {
    this.shared.busy(`${this.name}: ${activity}`);
  }
}

export async function planFleet(
  file: FleetFile,
  purpose: Purpose,
  plan: Planner,
  progress: Screen,
): Promise<FleetPlanning> {
  const clusters = await pLimit(PLANS_AT_ONCE)
    .map(file.clusters, async ({ name, stage, sources }) => {
      const planning = await plan(sources, new ClusterScreen(progress, name)).catch((thrown: unknown) => {
        const error = explainLocal(thrown);
        if (!(error instanceof BelayError)) throw error;
        throw new BelayError(error.kind, `${name}: ${error.message}`, error.details);
      });
      return { name, stage, planning };
    })
    .finally(() => progress.erase());
  requireDistinct(clusters);
  return { ...file, purpose, clusters };
}

function requireDistinct(clusters: PlannedCluster[]): void {
  const names = new Map<string, string>();
  for (const { name, planning } of clusters) {
    if (!('report' in planning)) continue;
    const { uid } = planning.report.plan.cluster;
    const other = names.get(uid);
    const remedy = 'Check the kubeconfig, the context and the inventory in their files.';
    if (other !== undefined)
      throw badInput([{ where: name, cause: `is the same cluster as ${other}`, remedy }]);
    names.set(uid, name);
  }
}

export function isBlocked({ planning }: PlannedCluster): boolean {
  return 'blocker' in planning || hasBlockers(planning.report);
}

export function needsWork({ planning }: PlannedCluster): boolean {
  return 'report' in planning && hasWork(planning.report.plan);
}

export function fleetOf(planning: FleetPlanning, flags: { rehearsal?: boolean; reason?: string }): Fleet {
  const { clusters, ...rules } = planning;
  const planned = clusters.flatMap(({ planning: own, ...rest }) =>
    'report' in own ? { ...rest, ...own } : [],
  );
  const members = planned.map(({ name, stage, report, spec, access }): Member => {
    const plan = { ...report.plan, cluster: { ...report.plan.cluster, name } };
    return {
      cluster: plan.cluster,
      stage,
      upgradeId: upgradeIdFor(plan, new Date(), randomBytes(3).toString('hex')),
      work: hasWork(plan)
        ? { spec: withPinnedHops(spec, report), access, confirmed: scopeOf(report) }
        : undefined,
    };
  });
  const fleet: Fleet = {
    ...rules,
    members,
    rehearsesOnCopy: flags.rehearsal ?? false,
    startedBy: operator(),
    startReason: flags.reason,
  };
  const bytes = Buffer.byteLength(JSON.stringify(fleet));
  if (bytes <= MAX_INPUT_BYTES) return fleet;
  throw new BelayError(
    'bad-input',
    `the fleet's plans take ${bytes} bytes, and one rollout holds ${MAX_INPUT_BYTES}`,
    {
      remedy: 'Leave some clusters for a later rollout with --skip. No node has been changed.',
    },
  );
}
