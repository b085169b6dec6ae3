export { notification } from './integrations/notification.ts';
export { clusterUpgrade } from './rollout/cluster-upgrade.ts';
export { nodeRepair, nodeRestore, nodeRollback, nodeUpgrade } from './visit/run-visit.ts';
