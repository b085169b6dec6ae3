/** What a fleet rollout is given. Workflow histories store it. */
import type { ClusterIdentity } from '../facts/cluster.ts';
import type { HealthGate, Webhook } from '../integrations/integrations.ts';
import type { Purpose } from '../operations/index.ts';
import type { Start } from '../rollout/orders.ts';
import type { Access, Spec } from '../spec.ts';
import type { Scope } from './scope.ts';

export const MAX_CLUSTERS = 500;
export const WIDEST_STAGE = 50;

export interface StageRules {
  name: string;
  /** How many of its clusters may be under way at once. */
  width: number;
  /** How long the next stage waits after this one's last cluster. */
  soakMs?: number;
  /** They must pass before each cluster, and from the last cluster's end to the end of the soak. */
  gates?: HealthGate[];
  /** A cluster starts only in one of these. */
  windows?: string[];
  /** Whether a person must approve before it begins. */
  approval?: boolean;
}

/** What a cluster's turn needs. */
export interface Work {
  spec: Spec;
  /** Absent for a simulated cluster. */
  access?: Access;
  /** The most that it may do without asking. */
  confirmed: Scope;
}

export interface Member {
  cluster: ClusterIdentity;
  /** An index into the stages. */
  stage: number;
  /** The id of its first upgrade. */
  upgradeId: string;
  /** Absent if it needed nothing, and dropped once it is done. */
  work?: Work;
}

export interface Fleet extends Start {
  name: string;
  purpose: Purpose;
  stages: StageRules[];
  members: Member[];
  notify?: Webhook[];
  rehearsesOnCopy: boolean;
  /** How long a stage's gate may stay closed before a cluster. */
  gateDeadlineMs: number;
  pollIntervalMs: number;
  /** Every environment variable that the settings of the fleet or of a cluster name as a secret. */
  secretVariables: string[];
}

/** `tries` counts from 1. */
export function upgradeIdOf({ upgradeId }: Member, tries: number): string {
  return tries > 1 ? `${upgradeId}-${tries}` : upgradeId;
}

export function indexesIn({ members }: Fleet, stage: number): number[] {
  return members.flatMap((member, index) => (member.stage === stage ? index : []));
}
