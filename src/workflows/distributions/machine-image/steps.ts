import type { ImageStep } from '../../../domain/distributions/machine-image/steps.ts';
import { describeFileSet } from '../../../domain/drivers/file-set.ts';
import { newOrOld, type StepRunners } from '../../visit/node-visit.ts';
import { reboot } from '../../visit/restart.ts';

export const IMAGE_STEP_RUNNERS: StepRunners<ImageStep> = {
  async 'boot-image'(node, _, files) {
    const activities = node.begin('image', `Run the command for the ${describeFileSet(files)} image`);
    await activities.stageImage(node.assignment, newOrOld(files));
    node.noteChange();
    await reboot(node);
  },
};
