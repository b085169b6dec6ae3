export { clusterUpgrade } from './cluster-upgrade.ts';
export { nodeRepair, nodeRollback, nodeUpgrade } from './node-upgrade.ts';
