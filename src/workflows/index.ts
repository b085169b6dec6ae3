export { clusterUpgrade } from './cluster-upgrade.ts';
export { nodeRollback, nodeUpgrade } from './node-upgrade.ts';
