import { randomBytes } from 'node:crypto';
import { defineSearchAttributeKey } from '@temporalio/common';
import { describePlanTarget, type Plan } from '../../domain/plan/plan.ts';
import {
  HISTORY_FORMAT,
  SEARCH_ATTRIBUTES,
  WORKFLOW_TYPES,
  taskQueueOf,
  taskTimeoutMs,
  upgradeHeaderOf,
  upgradeIdFor,
  type UpgradeMemo,
  type UpgradeRequest,
} from '../../domain/rollout/workflow.ts';
import type { Access, Spec } from '../../domain/spec.ts';
import { operator } from '../operator.ts';
import { phasesBlocks, titleLine } from '../render/plan.ts';
import { rulesBlock } from '../render/rules.ts';
import { blocks, paint } from '../render/text.ts';
import { UpgradeReader } from './reader.ts';
import type { Temporal } from './temporal.ts';

/** Temporal allows a summary 400 bytes and the details 20 KB. */
const LONGEST_NAME = 60;
const MAX_DETAIL_LINES = 40;

interface Launch {
  plan: Plan;
  spec: Spec;
  /** Absent for a simulated cluster. */
  access?: Access;
  takeOverFrom?: string;
  startReason?: string;
  planDigest?: string;
}

export async function startUpgrade(temporal: Temporal, launch: Launch): Promise<UpgradeReader> {
  const { plan, spec, access, takeOverFrom, startReason, planDigest } = launch;
  const { cluster } = plan;
  const now = new Date();
  const id = upgradeIdFor(plan, now, randomBytes(3).toString('hex'));
  const startedBy = operator();
  const request: UpgradeRequest = {
    format: HISTORY_FORMAT,
    plan,
    spec,
    startedBy,
    startReason,
    takeOverFrom,
  };
  const memo: UpgradeMemo = {
    upgrade: upgradeHeaderOf(plan, {
      startedBy,
      startReason,
      planDigest,
      startedAtMs: now.getTime(),
      access,
    }),
  };
  const keywords = [
    [SEARCH_ATTRIBUTES.cluster, cluster.name],
    [SEARCH_ATTRIBUTES.upgrade, id],
    [SEARCH_ATTRIBUTES.state, 'starting'],
  ] as const;

  await temporal.call((client) =>
    client.workflow.start(WORKFLOW_TYPES.cluster, {
      workflowId: id,
      taskQueue: taskQueueOf(cluster),
      workflowTaskTimeout: taskTimeoutMs(plan),
      // The Web UI opens on the input, and no URL opens the User Metadata tab, so the input points to it.
      args: [{ readMe: 'For progress, waits and failures, open the tab User Metadata.', ...request }],
      memo: { ...memo },
      typedSearchAttributes: keywords.map(([name, value]) => ({
        key: defineSearchAttributeKey(name, 'KEYWORD'),
        value,
      })),
      staticSummary: `${cluster.name.slice(0, LONGEST_NAME)}: ${describePlanTarget(plan)}`,
      staticDetails: detailsOf(launch, startedBy),
    }),
  );
  return new UpgradeReader(temporal, id);
}

/** The Markdown that the Web UI shows as the upgrade's details. */
function detailsOf({ plan, spec, access }: Launch, startedBy: string): string {
  const lines = blocks(
    [titleLine(plan, describePlanTarget(plan), '')],
    ...phasesBlocks(plan, spec, 100),
    rulesBlock(plan, spec, 100),
  );
  return [
    `Started by \`${startedBy}\`${access ? '' : ', on a **simulated** cluster'}.`,
    ...(plan.ignored ? [`Blockers that were overridden: \`${plan.ignored.join(', ')}\`.`] : []),
    '',
    ...lines.slice(0, MAX_DETAIL_LINES).map((line) => `    ${paint(line, false)}`),
    '',
    'Signals: `pause`, `resume` and `abort` take no payload; `approve`, `retry`, `skip` and `rollback` take `"NODE"`.',
  ].join('\n');
}
