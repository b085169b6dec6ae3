import type { RkeStep } from '../../../domain/distributions/rke1/steps.ts';
import { describeFileSet } from '../../../domain/drivers/file-set.ts';
import { newOrOld, type StepRunners } from '../../visit/node-visit.ts';
import { startKubelet } from '../../visit/restart.ts';

export const RKE_STEP_RUNNERS: StepRunners<RkeStep> = {
  async 'replace-control-plane'(node, _, files) {
    node.stopIfUnwanted();
    node.touch();
    node.hasUnprovedControlPlane = files === 'target';
    const activities = node.begin(
      'containers',
      `Start the control plane in the ${describeFileSet(files)} containers`,
    );
    await activities.replaceControlPlane(node.assignment, newOrOld(files));
  },
  'start-containers': (node, _, files) => startKubelet(node, files),
};
