import type { WorkflowExecutionDescription } from '@temporalio/client';
import pLimit from 'p-limit';
import { BelayError } from '../../domain/errors.ts';
import { migratePlan } from '../../domain/plan/format-1.ts';
import { visitsOf, type Visit } from '../../domain/plan/plan.ts';
import { unpack } from '../../domain/rollout/packing.ts';
import { halts, newRollout, replaceCanaries, type Rollout } from '../../domain/rollout/rollout.ts';
import { statusOf, type NodeStatus } from '../../domain/rollout/status.ts';
import {
  HISTORY_FORMAT,
  isReadableFormat,
  WORKFLOW_TYPES,
  type UpgradeMemo,
  type UpgradeRequest,
  type VisitMemo,
} from '../../domain/rollout/workflow.ts';
import type { StepNote } from '../../domain/visit/visit.ts';
import { decode, describe, inputOf, millisecondsOf } from './archive.ts';
import type { Temporal } from './temporal.ts';
import type { Note, UpgradeView, VisitView } from './view.ts';

const CALLS_AT_ONCE = 32;

export class NoSuchUpgrade extends BelayError {
  constructor(message: string) {
    super('bad-input', message, {
      remedy:
        "belay list shows the operations of this BELAY_HOME or Temporal service. belay status --kubeconfig FILE shows a cluster's operation.",
    });
  }
}

/** Reads an upgrade from what Temporal has stored. It sends no query, so it needs no Temporal worker. */
export class UpgradeReader {
  private start?: { request: UpgradeRequest; plannedVisits: Visit[] };
  private progress: UpgradeMemo['progress'];
  private others?: { when: string; areOpen: boolean };

  constructor(
    readonly temporal: Temporal,
    readonly id: string,
  ) {}

  /** Each running visit costs one call, so `mostVisits` limits how many are read. */
  async read(mostVisits = 0): Promise<UpgradeView> {
    const description = await describe(this.temporal, this.id);
    const { upgrade: header, progress } = this.memoOf(description);
    const visitCount = progress?.rollout.states.reduce((sum, [, length]) => sum + length, 0) ?? 0;
    if (visitCount > (this.start?.plannedVisits.length ?? 0)) this.start = undefined;
    const { request, plannedVisits } = (this.start ??= await this.readStart());
    // Keep the newest progress: a run that has just continued as new may still have an older memo.
    if (progress && progress.atMs >= (this.progress?.atMs ?? 0)) this.progress = progress;

    const open = isOpen(description);
    const packed = this.progress?.rollout ?? request.rollout;
    const recorded = packed ? unpack(packed) : newRollout(plannedVisits.length);
    const cutShort = !open && recorded.stage !== 'ended';
    const rollout = cutShort ? endedFromOutside(recorded, description) : recorded;
    replaceCanaries(plannedVisits, rollout);
    const status = statusOf(plannedVisits, rollout, request.spec.maxUnavailable, Date.now());

    const { service } = this.temporal;
    const [visits, served] = await Promise.all([
      this.readVisits(open ? status.nodes : [], mostVisits),
      !open || this.temporal.call(() => service.workerAlive(header.cluster)),
    ]);
    const note = open ? this.noteOf(description) : undefined;
    const newsAtMs = [...visits.values()].flatMap((visit) => [visit.progress?.sinceMs, visit.note?.atMs]);
    const lastNewsMs = Math.max(
      ...[header.startedAtMs, this.progress?.atMs, note?.atMs, ...newsAtMs].map((atMs) => atMs ?? 0),
    );
    const needsPerson =
      !served ||
      rollout.paused ||
      status.nodes.some(({ state, awaitsApproval }) => awaitsApproval ?? halts(state));

    return {
      id: this.id,
      // `resume` may have given other credentials since the start.
      header: {
        ...header,
        access: header.access && (service.lastWorker(header.cluster).access ?? header.access),
      },
      uiUrl: service.uiUrl(this.id),
      embedded: service.embedded,
      othersAreOpen:
        open && needsPerson ? await this.othersAreOpen(`${status.state} ${String(served)}`) : undefined,
      open,
      cutShort,
      contact: served ? 'live' : 'no-worker',
      asOfMs: (open ? undefined : description?.closeTime?.getTime()) ?? lastNewsMs,
      spec: request.spec,
      tookOverFrom: request.takeOverFrom,
      plannedVisits,
      rollout,
      status,
      note,
      visits,
    };
  }

  /** Cached until the state changes, since a watch reads several times a second. */
  private async othersAreOpen(when: string): Promise<boolean> {
    if (this.others?.when !== when) {
      const listed = await this.temporal.call(() => this.temporal.service.openUpgrades());
      this.others = { when, areOpen: listed.some(({ id }) => id !== this.id) };
    }
    return this.others.areOpen;
  }

  private memoOf(description: WorkflowExecutionDescription | undefined): UpgradeMemo {
    const { upgrade, progress } = (description?.memo ?? {}) as Partial<UpgradeMemo>;
    if (description?.type !== WORKFLOW_TYPES.cluster || !upgrade) {
      throw new NoSuchUpgrade(`there is no operation with the id ${this.id}`);
    }
    const { format } = upgrade;
    if (!isReadableFormat(format)) {
      throw new BelayError(
        'blocked',
        `${this.id} is in format ${format}, and this belay reads up to ${HISTORY_FORMAT}`,
        {
          remedy: 'Use the version of belay that started it.',
        },
      );
    }
    return { upgrade, progress };
  }

  /** Reads the plan from the workflow's input. It is too large for a memo, and changes only when nodes join. */
  private async readStart(): Promise<{ request: UpgradeRequest; plannedVisits: Visit[] }> {
    const request = (await inputOf(this.temporal, this.id)) as UpgradeRequest;
    return { request, plannedVisits: visitsOf(migratePlan(request.plan)) };
  }

  private async readVisits(nodes: NodeStatus[], most: number): Promise<Map<string, VisitView>> {
    const inFlight = nodes.flatMap(({ name, visit }) => (visit ? [{ name, ...visit }] : [])).slice(0, most);
    const limit = pLimit(CALLS_AT_ONCE);
    const entries = inFlight.map(async ({ name, workflowId }) => {
      const description = await limit(() => describe(this.temporal, workflowId));
      const { progress, journal } = (description?.memo ?? {}) as VisitMemo;
      return [name, { progress, steps: journal?.steps, note: this.noteOf(description) }] as const;
    });
    return new Map(await Promise.all(entries));
  }

  private noteOf(description: WorkflowExecutionDescription | undefined): Note | undefined {
    for (const { heartbeatDetails, lastHeartbeatTime } of description?.raw.pendingActivities ?? []) {
      const said = decode(this.temporal, heartbeatDetails?.payloads?.[0]) as Partial<StepNote> | undefined;
      if (!said?.note || typeof said.leftMs !== 'number' || !lastHeartbeatTime) continue;
      const atMs = millisecondsOf(lastHeartbeatTime);
      return { text: said.note, atMs, deadlineAtMs: atMs + said.leftMs };
    }
    return undefined;
  }
}

export function isOpen(execution: Pick<WorkflowExecutionDescription, 'status'> | undefined): boolean {
  return execution?.status.name === 'RUNNING' || execution?.status.name === 'CONTINUED_AS_NEW';
}

function endedFromOutside(rollout: Rollout, description: WorkflowExecutionDescription | undefined): Rollout {
  const lost =
    description?.status.name === 'TERMINATED'
      ? 'its workflow was terminated'
      : 'its workflow ended unexpectedly, and its history in the Web UI says why';
  return { ...rollout, stage: 'ended', lost };
}
