import { IMAGES } from './machine-image/findings.ts';
import { RKE } from './rke1/findings.ts';

export const DISTRIBUTION_TOPICS = [RKE, IMAGES] as const;
