import type { DistributionDrivers, DistributionHost } from '../../domain/distributions/facts.ts';
import type { Answering, Jobs } from '../answering.ts';
import { Machine } from '../machine.ts';
import { Site } from '../site.ts';
import { SIMULATED_RKE, simulatedContainers } from './rke1/containers.ts';

export const SIMULATED_DISTRIBUTION_DRIVERS: DistributionDrivers = { rke: SIMULATED_RKE };

export function simulatedDistributionHost(
  site: Site,
  machine: Machine,
  call: Answering,
  job: Jobs,
): DistributionHost {
  return { containers: simulatedContainers(site, machine, call, job) };
}
