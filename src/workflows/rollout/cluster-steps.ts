/** How each kind of cluster phase runs. A phase repeats until domain/rollout/cluster-steps.ts says it is done. */
import type { ClusterPhase, Plan } from '../../domain/plan/plan.ts';
import type { ClusterStepContext } from '../../domain/rollout/cluster-steps.ts';
import { pauseBeforeHop } from '../../domain/rollout/rollout.ts';
import { upgradeAddon } from '../addons/upgrade-addon.ts';
import { runClusterHooks } from '../integrations/cluster-hooks.ts';
import { CERTIFICATE_PHASE_RUNNERS } from '../operations/certificates/phases.ts';
import { addNewNodes } from '../operations/upgrade/new-nodes.ts';
import { compareCluster } from '../proof/compare-cluster.ts';
import { soakControlPlane } from '../proof/soak-control-plane.ts';

/** If a runner returns a plan, the rollout continues with that plan. */
type ClusterStepRunner<Own> = (
  phase: Own,
  context: ClusterStepContext,
) => Promise<Plan | undefined> | undefined;

const CLUSTER_STEP_RUNNERS: {
  [Kind in ClusterPhase['kind']]: ClusterStepRunner<Extract<ClusterPhase, { kind: Kind }>>;
} = {
  'await-resume': ({ leg }, { rollout }) => {
    pauseBeforeHop(rollout, leg);
    return undefined;
  },
  'compare-cluster': (_, context) => compareCluster(context),
  'soak-control-plane': soakControlPlane,
  'add-new-nodes': ({ newestNodeAtMs }, context) => addNewNodes(context, newestNodeAtMs),
  'upgrade-addon': ({ addon }, context) => upgradeAddon(addon, context),
  'run-hooks': runClusterHooks,
  ...CERTIFICATE_PHASE_RUNNERS,
};

export async function runClusterStep(
  phase: ClusterPhase,
  context: ClusterStepContext,
): Promise<Plan | undefined> {
  const run = CLUSTER_STEP_RUNNERS[phase.kind] as ClusterStepRunner<ClusterPhase>;
  return run(phase, context);
}
