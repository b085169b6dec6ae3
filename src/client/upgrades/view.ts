import type { Visit } from '../../domain/plan/plan.ts';
import type { Rollout } from '../../domain/rollout/rollout.ts';
import type { Status, UpgradeState } from '../../domain/rollout/status.ts';
import type { UpgradeHeader } from '../../domain/rollout/workflow.ts';
import type { Spec } from '../../domain/spec.ts';
import type { VisitProgress } from '../../domain/visit/visit.ts';

/** One reading of an upgrade: all that is needed to show it or to validate a command. */
export interface UpgradeView {
  id: string;
  header: UpgradeHeader;
  uiUrl?: string;
  /** Whether it runs on belay's own Temporal server. */
  embedded: boolean;
  /** If so, a command needs this upgrade's id. Only looked up while this upgrade waits for a person. */
  othersAreOpen?: boolean;
  /** Whether its workflow still runs. */
  open: boolean;
  /** The workflow was terminated or failed, and so has not cleaned up. */
  cutShort: boolean;
  /** Whether a Temporal worker is alive for an open upgrade, and whether Temporal answers. */
  contact: 'live' | 'no-worker' | 'no-temporal';
  /** When the upgrade last reported progress, or ended. */
  asOfMs: number;
  spec: Spec;
  tookOverFrom?: string;
  plannedVisits: Visit[];
  rollout: Rollout;
  status: Status;
  /** The progress note of the upgrade workflow's own activity: the Lease, staging or the clean-up. */
  note?: Note;
  /** The visits in flight, by node. */
  visits: Map<string, VisitView>;
  /** Absent unless `inFull` has read them. */
  etcdSnapshots?: EtcdSnapshot[];
  webhookFailures?: WebhookFailure[];
}

export interface EtcdSnapshot {
  /** On the Temporal worker's machine. */
  path: string;
  /** The Temporal worker's identity. Absent with the embedded server. */
  worker?: string;
  /** Known only with the embedded server, whose Temporal worker runs on this machine. */
  isRemoved?: boolean;
  node: string;
  pathOnNode: string;
}

export interface WebhookFailure {
  /** The notice's number. */
  notice: number;
  event: string;
  atMs: number;
  stillTrying: boolean;
  message: string;
}

export interface VisitView {
  progress?: VisitProgress;
  /** The steps that the visit has begun, in order. */
  steps?: VisitProgress[];
  note?: Note;
}

/** What an activity said in its last heartbeat. */
export interface Note {
  text: string;
  atMs: number;
  deadlineAtMs: number;
}

/** What can be read from an upgrade's memo alone. */
export interface UpgradeSummary {
  id: string;
  header: UpgradeHeader;
  state: UpgradeState;
  done: number;
  /** Unknown until a Temporal worker has first run the upgrade. */
  total?: number;
  /** Absent while it is open. */
  endedAtMs?: number;
  /** Absent once it has ended. */
  workerAlive?: boolean;
}
