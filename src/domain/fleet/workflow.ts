/** What the fleet's workflows store and exchange. */
import type { ClusterIdentity } from '../facts/cluster.ts';
import type { HealthGate, Webhook } from '../integrations/integrations.ts';
import type { Plan } from '../plan/plan.ts';
import type { UpgradeHeader } from '../rollout/workflow.ts';
import type { Access } from '../spec.ts';
import type { FleetReceipt } from './commands.ts';
import type { Fleet, Work } from './fleet.ts';
import type { FleetProgress, MemberNotes, MemberState } from './progress.ts';
import type { Scope } from './scope.ts';

/** No cluster's UID begins with it. */
export const FLEET_ID_PREFIX = 'fleet-';

/** Orders and holds are each kept up to this number, newest last. */
export const MAX_JOURNAL_ENTRIES = 500;

export interface FleetJournal {
  orders: FleetReceipt[];
  holds: { atMs: number; words: string; details: string[] }[];
}

/** The fleet workflow's input. Its workflow id is the rollout's id. */
export interface FleetRequest {
  fleet: Fleet;
  /** Set by continue-as-new. */
  carried?: Carried;
}

export interface Carried {
  progress: FleetProgress;
  journal: FleetJournal;
  /** By member index, the scope that `approve` would confirm. */
  offers: Record<number, Scope | undefined>;
  /** The notices that have been sent, and what the current ones were about. */
  notified: { count: number; topics: string[] };
}

/** Enough to list and serve a fleet rollout with no Temporal worker alive. */
export interface FleetHeader extends Pick<Fleet, 'name' | 'purpose' | 'startedBy' | 'startReason'> {
  format: number;
  startedAtMs: number;
  /** Of the settings, so that a repeated command finds its own rollout. Absent for the demo's simulated fleet. */
  digest?: string;
  /** What the fleet's Temporal worker must be able to use. */
  gates: HealthGate[];
  notify: Webhook[];
}

export interface FleetMemo {
  fleet: FleetHeader;
  /** Absent until a Temporal worker has first run it. */
  progress?: FleetProgress;
  journal?: FleetJournal;
}

/** The memo of a cluster's plan, by which `belay worker` finds that it is needed. */
export interface PlanMemo {
  plan: Pick<UpgradeHeader, 'format' | 'cluster' | 'access'>;
}

export type PlanRequest = Pick<Work, 'spec' | 'confirmed'> & Pick<Fleet, 'rehearsesOnCopy'>;

export type Verdict =
  | { kind: 'ready'; plan: Plan }
  | { kind: 'unchanged' }
  | { kind: 'blocked'; reasons: string[] }
  | { kind: 'unconfirmed'; reasons: string[]; scope: Scope };

export interface Sighting extends Pick<MemberNotes, 'pause' | 'unserved'> {
  state: MemberState;
}

/** A cluster that needs a Temporal worker, and what the fleet last knew of it. */
export interface Watched {
  cluster: ClusterIdentity;
  access?: Access;
  /** Absent while it is planned. */
  upgradeId?: string;
  known: Sighting;
}

export function planIdOf(fleetId: string, number: number): string {
  return `${fleetId}/plan-${number}`;
}

/** A fleet rollout has a task queue and a Temporal worker of its own, which are named and kept as a cluster's are. */
export function queueOwnerOf(id: string, name: string): ClusterIdentity {
  return { uid: id, name };
}

export function isFleetQueue({ uid }: ClusterIdentity): boolean {
  return uid.startsWith(FLEET_ID_PREFIX);
}
