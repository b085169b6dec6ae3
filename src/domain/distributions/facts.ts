/** What distributions add to the cluster state, and to the drivers that read it. */
import type { RkeDrivers, RkeFacts, RkeHost, RkeHostFacts, RkeInventory } from './rke1/facts.ts';

export type DistributionFacts = RkeFacts;

export type DistributionHostFacts = RkeHostFacts;

export type DistributionInventory = RkeInventory;

export type DistributionDrivers = RkeDrivers;

export type DistributionHost = RkeHost;
