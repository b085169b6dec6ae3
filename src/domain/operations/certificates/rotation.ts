/** Plans `belay certs rotate-ca`. It reads from the machines how far an earlier run has got. */
import type { Side } from '../../certificates/pki.ts';
import { stagesLeft, type Stage } from '../../certificates/rotation.ts';
import { checkRotation } from '../../checks/rotation.ts';
import type { InspectedNode } from '../../facts/cluster-state.ts';
import type { ClusterPhase } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';
import type { DraftPhase, DraftVisit } from '../../plan/rows.ts';
import type { Step } from '../../plan/steps.ts';
import { orderOf } from '../../rollout/order.ts';
import { planVisit, reportOnPhases, type MaintenanceState } from '../maintenance/plan-shape.ts';
import { unnumbered } from '../upgrade/cluster-changes.ts';
import { nodesToVisit } from '../upgrade/nodes-to-visit.ts';
import type { Keepers } from './steps.ts';
import { CORDON, refOf, type PkiHost } from './visits.ts';

const RESTART_PODS: Step = { kind: 'restart-pods' };

export function stagesFor(to: Side, hosts: PkiHost[]): Stage[] {
  const all = hosts.map(({ pki }) => pki);
  return stagesLeft(to, all.find(({ rotation }) => rotation)?.rotation, all);
}

export function rotationReportOn(state: MaintenanceState, to: Side, hosts: PkiHost[]): PlanReport {
  const stages = stagesFor(to, hosts);
  const [first, ...others] = hosts
    .filter(({ pki }) => pki.hasControlPlane)
    .sort((a, b) => Number(!a.pki.rotation) - Number(!b.pki.rotation))
    .map(refOf);
  const phases = first && stages.length > 0 ? phasesOf(state, to, stages, [first, ...others]) : [];
  const report = reportOnPhases(state, phases, stages.length > 0 ? checkRotation(hosts, state.spec) : []);
  if (report.forecast && stages.length > 0) {
    const back = `belay certs rotate-ca ${to === 'new' ? '--back ' : ''}--take-over`;
    report.forecast.noReturn = [
      'the last stage, before which belay waits for you',
      `until then, ${back} goes the other way`,
    ];
  }
  return report;
}

function phasesOf(
  state: MaintenanceState,
  to: Side,
  stages: Stage[],
  keepers: Keepers['keepers'],
): (DraftPhase | ClusterPhase)[] {
  const order = orderOf(nodesToVisit(state), state);
  const replace =
    (stage: Stage) =>
    (node: InspectedNode): DraftVisit => {
      const isServer = node.role === 'control-plane';
      const install: Step[] = [
        { kind: 'install-certificates', restarts: isServer ? ['kubelet', 'control-plane'] : ['kubelet'] },
        { kind: 'prove-certificates' },
      ];
      const restartsPods = stage === 'trust' && !isServer;
      return planVisit(node, state, order, {
        prepare: [{ kind: 'issue-certificates', signers: [keepers[0]], stage, to }],
        drain: restartsPods ? undefined : CORDON,
        change: restartsPods ? [...install, RESTART_PODS] : install,
        undo: install,
      });
    };
  const servers = (name: string, visit: (node: InspectedNode) => DraftVisit): DraftPhase => ({
    name,
    serial: true,
    visits: order.controlPlanes.map(visit),
  });
  const workers = (stage: Stage): DraftPhase[] =>
    order.workerPhases(replace(stage)).map((phase) => ({ ...phase, name: `${stage}-${phase.name}` }));

  const byStage: Record<Stage, (DraftPhase | ClusterPhase)[]> = {
    trust: [
      servers('trust-control-plane', replace('trust')),
      unnumbered({ kind: 'publish-ca', keepers, stage: 'trust', to }),
      servers('trust-control-plane-pods', (node) =>
        planVisit(node, state, order, { change: [RESTART_PODS] }),
      ),
      ...workers('trust'),
    ],
    // The controller managers go first, so that a kubelet which rotates its certificate meanwhile gets the right CA.
    reissue: [
      unnumbered({ kind: 'mark-trust', keepers, isTrusted: true }),
      servers('reissue-control-plane', replace('reissue')),
      ...workers('reissue'),
    ],
    drop: [
      unnumbered({ kind: 'confirm-drop', keepers, to }),
      unnumbered({ kind: 'mark-trust', keepers, isTrusted: false }),
      ...workers('drop'),
      servers('drop-control-plane', replace('drop')),
      unnumbered({ kind: 'publish-ca', keepers, stage: 'drop', to }),
    ],
  };
  return [
    unnumbered({ kind: 'create-ca', keepers }),
    ...stages.flatMap((stage) => byStage[stage]),
    unnumbered({ kind: 'remove-rotation', keepers }),
  ];
}
