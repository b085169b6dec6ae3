import { describeKubelet, type StepTypes } from '../../plan/step-type.ts';

/** Runs the operator's command that stages the image, and reboots. */
export interface ImageStep {
  kind: 'boot-image';
  /** Whether there is a command for the old image too. */
  goesBack: boolean;
}

export const IMAGE_STEP_TYPES: StepTypes<ImageStep> = {
  'boot-image': {
    describe: (_, node) => [
      `reboot into the new image${node.kubeletFrom === node.kubeletTo ? '' : `, with ${describeKubelet(node)}`}`,
    ],
    effects: () => ({ machineImage: 'yes' }),
    noRollback: ({ goesBack }) => !goesBack && 'no command was given for going back to the old image',
    replacesSystem: true,
  },
};
