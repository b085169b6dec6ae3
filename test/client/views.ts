import { paint, type Line } from '../../src/client/render/text.ts';
import type { UpgradeView } from '../../src/client/upgrades/view.ts';
import type { NodePlan } from '../../src/domain/plan/node-plan.ts';
import { visitsOf, type Plan, type PlanRow } from '../../src/domain/plan/plan.ts';
import type { Step } from '../../src/domain/plan/steps.ts';
import { newRollout, recordStart, type Rollout } from '../../src/domain/rollout/rollout.ts';
import { statusOf } from '../../src/domain/rollout/status.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import type { Failure, Outcome } from '../../src/domain/visit/visit.ts';

export const NOW_MS = Date.UTC(2026, 0, 15, 12);

export const HUNG_RUNTIME: Failure = {
  step: 'runtime',
  kind: 'node-failed',
  message: 'containerd gave no CRI answer in 1m',
  seen: ['failed to recover state'],
  remedy: 'Look at journalctl -u containerd.',
};

const CLUSTER = { uid: 'uid', name: 'prod' };
const KUBELET: Step[] = [{ kind: 'drain' }, { kind: 'start-kubelet', isNew: true }];

const WORKER: NodePlan = {
  operation: 'upgrade',
  course: 'forward',
  role: 'worker',
  arch: 'amd64',
  kubeletFrom: '1.33.4',
  kubeletTo: '1.34.3',
  steps: [{ kind: 'kubeadm', command: 'node' }, ...KUBELET],
  rollback: KUBELET,
};

const CONTROL_PLANE: NodePlan = {
  ...WORKER,
  role: 'control-plane',
  controlPlaneFrom: '1.33.4',
  steps: [
    { kind: 'snapshot-etcd', cluster: CLUSTER, backupHosts: [] },
    { kind: 'kubeadm', command: 'apply' },
    ...KUBELET,
  ],
};

/** cp1, then w1, w2 and so on: a worker's number is its index. */
export function planOf(workers: number, prefix = 'w'): Plan {
  const rows = Array.from({ length: workers }, (_, index): PlanRow => [
    `${prefix}${index + 1}`,
    '192.0.2.2',
    1,
    0,
  ]);
  return {
    cluster: CLUSTER,
    purpose: 'upgrade',
    from: '1.33.4',
    to: '1.34.3',
    nodePlans: [CONTROL_PLANE, WORKER],
    schedulings: [{}],
    phases: [
      { name: 'control-plane', serial: true, rows: [['cp1', '192.0.2.1', 0, 0]] },
      { name: 'workers', serial: false, rows },
    ],
  };
}

interface Scene {
  plan?: Plan;
  /** How many nodes are done. */
  done?: number;
  /** How many after those are being drained. */
  draining?: number;
  /** By index. */
  outcomes?: Record<number, Extract<Outcome, { result: 'failed' | 'rolled-back' }>>;
  rollout?: Partial<Rollout>;
  view?: Partial<UpgradeView>;
}

export function viewOf({ plan = planOf(3), done = 0, draining = 0, ...scene }: Scene): UpgradeView {
  const plannedVisits = visitsOf(plan);
  const rollout: Rollout = { ...newRollout(plannedVisits.length), stage: 'rolling', ...scene.rollout };
  rollout.states.fill('waiting').fill('done', 0, done);
  const visits: UpgradeView['visits'] = new Map();
  for (const visit of plannedVisits.slice(done, done + draining)) {
    recordStart(rollout, 'prod-1', visit, 'upgrade', NOW_MS - 20_000);
    visits.set(visit.node.name, {
      progress: { step: 'drain', goingBack: false, sinceMs: NOW_MS - 12_000 },
      note: { text: 'waiting for 2 pods', atMs: NOW_MS, deadlineAtMs: NOW_MS + 888_000 },
    });
  }
  for (const [index, outcome] of Object.entries(scene.outcomes ?? {})) {
    rollout.states[Number(index)] = outcome.result;
    rollout.records[Number(index)] = { tries: 1, outcome };
  }
  const { cluster, from, to } = plan;
  return {
    id: 'prod-1',
    header: {
      format: 2,
      purpose: 'upgrade',
      cluster,
      from,
      to,
      startedBy: 'ann@desk',
      startedAtMs: NOW_MS - 600_000,
      access: {},
    },
    embedded: true,
    open: rollout.stage !== 'ended',
    cutShort: false,
    contact: 'live',
    asOfMs: NOW_MS,
    spec: DEFAULT_SPEC,
    plannedVisits,
    rollout,
    status: statusOf(plannedVisits, rollout, 1, NOW_MS),
    visits,
    ...scene.view,
  };
}

export function textOf(lines: Line[]): string {
  return lines.map((line) => paint(line, false)).join('\n');
}
