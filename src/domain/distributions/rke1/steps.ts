import { describeControlPlane, describeKubelet, type StepTypes } from '../../plan/step-type.ts';
import type { RkeRelease } from './release.ts';

export type RkeStep =
  | { kind: 'replace-control-plane' }
  /** Starts the kubelet, and with it the node's other containers, on the images of this release. */
  | { kind: 'start-containers'; release: RkeRelease };

export const RKE_STEP_TYPES: StepTypes<RkeStep> = {
  'replace-control-plane': { describe: (_, node) => [describeControlPlane(node)], undoesControlPlane: true },
  'start-containers': {
    describe: ({ release }, node) => [describeKubelet(node), `containers of ${release.version}`],
    effects: ({ release }) =>
      Object.fromEntries(Object.entries(release.images).map(([key, image]) => [`images.${key}`, image])),
  },
};
