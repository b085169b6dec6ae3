// Ways to break belay, each with a story in which that shows, to see that the checkers can fail.
import { Context } from '@temporalio/activity';
import { createActivities } from '../../src/activities/index.ts';
import type { Promised } from './checkers.ts';
import type { Mishap } from './mishaps.ts';

interface Sabotage {
  /** Those that take the place of belay's own. */
  activities(whole, open): object;
  mishaps: Mishap[];
  breaks: Promised;
}

const nothing = async () => undefined;

export const SABOTAGES: Record<string, Sabotage> = {
  'skip-the-proof': {
    activities: () => ({ prove: async () => ({ kubeletVersion: '', runtime: '' }) }),
    mishaps: [],
    breaks: 'proof',
  },
  'drop-the-lock': {
    activities: (_, open) =>
      createActivities((signal) => {
        const world = open(signal);
        // It reads every Lease as its own.
        const read = async () => ({ reserved: [], upgradeId: ownUpgrade() });
        const lease = { read, replace: async () => true, remove: async () => true };
        return {
          ...world,
          cluster: new Proxy({}, { get: (_, part) => (part === 'lease' ? lease : world.cluster[part]) }),
        };
      }),
    mishaps: [],
    breaks: 'one upgrade at a time',
  },
  'overrun-the-allowance': {
    activities: ({ cordon }) => ({
      passGate: nothing,
      cordon: (task) => cordon({ ...task, spec: { ...task.spec, maxUnavailable: 99 } }),
    }),
    mishaps: [{ kind: 'node dies', activity: 3, call: 0, node: 'w2', ms: 60_000 }],
    breaks: 'allowance',
  },
  'skip-the-drain': { activities: () => ({ drain: nothing }), mishaps: [], breaks: 'drain first' },
  'repeat-a-change': {
    activities: ({ runKubeadm }) => ({
      runKubeadm: (task, scope) =>
        Promise.all([0, 1].map((more) => runKubeadm({ ...task, round: task.round + more }, scope))),
    }),
    mishaps: [],
    breaks: 'one change at a time',
  },
  'leave-marks': { activities: () => ({ releaseCluster: async () => [] }), mishaps: [], breaks: 'clean end' },
};

function ownUpgrade() {
  return Context.current().info.workflowExecution.workflowId.split('/')[0];
}
