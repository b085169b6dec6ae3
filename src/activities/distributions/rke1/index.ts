import { isRke } from '../../../domain/distributions/rke1/checks.ts';
import { expected } from '../../../domain/errors.ts';
import { stepOf } from '../../../domain/plan/node-plan.ts';
import type { DistributionActivities } from '../distribution.ts';
import { problemWith } from './replace-control-plane.ts';

export const RKE_ACTIVITIES: DistributionActivities = {
  readHost: async (host, { layout }) =>
    layout.controlPlane === 'rke' ? { containers: await host.containers.list() } : {},

  async readCluster({ rke }, state) {
    const { rkeVersion } = state.spec;
    if (!rke || !state.nodes.some(isRke)) return state;
    try {
      const release = rkeVersion === undefined ? undefined : await rke.release(rkeVersion);
      return { ...state, rke: { settings: rke.settings, release } };
    } catch (error) {
      return { ...state, downloadErrors: [expected(error)] };
    }
  },

  async stage(attempt, { upgradeId, node, nodePlan }) {
    const { containers } = attempt.drivers.host(node);
    const etcd = stepOf(nodePlan, 'restart-etcd');
    if (etcd?.image) await containers.prepare(upgradeId, etcd.to, { etcd: etcd.image });
    const release = stepOf(nodePlan, 'start-containers')?.release;
    if (release) {
      attempt.note(`pulling and trying the images of ${release.version}`);
      await containers.prepare(upgradeId, nodePlan.kubeletTo, release.images);
    }
    return undefined;
  },

  async prove(host, nodePlan, files, runtime) {
    if (runtime !== 'docker') return undefined;
    const containers = await host.containers.list();
    const images = files === 'target' ? stepOf(nodePlan, 'start-containers')?.release.images : undefined;
    return {
      problem: await problemWith(host, containers, images),
      instances: containers.map(({ instance }) => instance),
    };
  },
};
