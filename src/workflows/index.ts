export { clusterUpgrade } from './cluster-upgrade.ts';
export { nodeRepair, nodeRestore, nodeRollback, nodeUpgrade } from './node-upgrade.ts';
export { notification } from './notification.ts';
