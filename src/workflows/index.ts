export { clusterPlan } from './fleet/cluster-plan.ts';
export { fleetRollout } from './fleet/fleet-rollout.ts';
export { notification } from './integrations/notification.ts';
export { clusterUpgrade } from './rollout/cluster-upgrade.ts';
export {
  nodeMigration,
  nodePatch,
  nodeReboot,
  nodeRenewal,
  nodeRepair,
  nodeRestore,
  nodeRollback,
  nodeRotation,
  nodeRun,
  nodeUpgrade,
} from './visit/run-visit.ts';
