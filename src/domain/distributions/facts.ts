/** What distributions add to the cluster state, and to the drivers that read it. */
import type { RkeDrivers, RkeFacts, RkeHost, RkeHostFacts } from './rke1/facts.ts';

export type DistributionFacts = RkeFacts;

export type DistributionHostFacts = RkeHostFacts;

export type DistributionDrivers = RkeDrivers;

export type DistributionHost = RkeHost;
