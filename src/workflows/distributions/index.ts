import type { DistributionStep } from '../../domain/distributions/steps.ts';
import type { StepRunners } from '../visit/node-visit.ts';
import { KUBEADM_STEP_RUNNERS } from './kubeadm/steps.ts';
import { IMAGE_STEP_RUNNERS } from './machine-image/steps.ts';
import { RKE_STEP_RUNNERS } from './rke1/steps.ts';

export const DISTRIBUTION_STEP_RUNNERS: StepRunners<DistributionStep> = {
  ...KUBEADM_STEP_RUNNERS,
  ...RKE_STEP_RUNNERS,
  ...IMAGE_STEP_RUNNERS,
};
