export { clusterUpgrade } from './rollout/cluster-upgrade.ts';
export { nodeRepair, nodeRestore, nodeRollback, nodeUpgrade } from './visit/node-upgrade.ts';
export { notification } from './integrations/notification.ts';
