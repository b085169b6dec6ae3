import type { Visit } from '../../domain/plan/plan.ts';
import type { Rollout } from '../../domain/rollout/rollout.ts';
import type { Status, UpgradeState } from '../../domain/rollout/status.ts';
import type { UpgradeHeader } from '../../domain/rollout/workflow.ts';
import type { Spec } from '../../domain/spec.ts';
import type { VisitProgress } from '../../domain/visit/visit.ts';

/** One look at an upgrade: all that is needed to show it, or to judge a command. */
export interface UpgradeView {
  id: string;
  header: UpgradeHeader;
  uiUrl?: string;
  /** Whether it runs on belay's own Temporal server. */
  embedded: boolean;
  /** A command then needs this one's id. Only looked up while this one waits for a person. */
  othersAreOpen?: boolean;
  /** Whether its workflow still runs. */
  open: boolean;
  /** Its workflow was ended from outside, or failed, and so has not cleaned up. */
  cutShort: boolean;
  /** Why an open upgrade cannot move, or cannot be seen to. */
  contact: 'live' | 'no-worker' | 'no-temporal';
  /** When it last gave news, or ended. */
  asOfMs: number;
  spec: Spec;
  tookOverFrom?: string;
  plannedVisits: Visit[];
  rollout: Rollout;
  status: Status;
  /** Of the cluster workflow's own work: the Lease, staging, the clean-up. */
  note?: Note;
  /** The visits in flight, by node. */
  visits: Map<string, VisitView>;
  /** Absent where they have not been read: see `inFull`. */
  etcdSnapshots?: EtcdSnapshot[];
  webhookFailures?: WebhookFailure[];
}

export interface EtcdSnapshot {
  /** On the worker's machine. */
  path: string;
  /** Its identity, on a Temporal service that is not belay's own. */
  worker?: string;
  /** Known only with the embedded server, whose worker runs on this machine. */
  isRemoved?: boolean;
  node: string;
  pathOnNode: string;
}

export interface WebhookFailure {
  /** Its number. */
  notice: number;
  event: string;
  atMs: number;
  stillTrying: boolean;
  message: string;
}

export interface VisitView {
  progress?: VisitProgress;
  /** The steps that it has begun, in order. */
  steps?: VisitProgress[];
  note?: Note;
}

/** What an activity said in its last heartbeat. */
export interface Note {
  text: string;
  atMs: number;
  deadlineAtMs: number;
}

/** What a memo alone tells. */
export interface UpgradeSummary {
  id: string;
  header: UpgradeHeader;
  state: UpgradeState;
  done: number;
  /** Unknown until a worker has first run it. */
  total?: number;
  /** Absent while it is open. */
  endedAtMs?: number;
  /** Absent once it has ended. */
  workerAlive?: boolean;
}
