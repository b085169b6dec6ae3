import { KUBESPRAY_FINDINGS } from './kubespray/findings.ts';
import { IMAGES } from './machine-image/findings.ts';
import { RKE } from './rke1/findings.ts';

export const DISTRIBUTION_TOPICS = [KUBESPRAY_FINDINGS, RKE, IMAGES] as const;
