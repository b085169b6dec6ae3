import { randomBytes } from 'node:crypto';
import { defineSearchAttributeKey } from '@temporalio/common';
import type { Fleet } from '../../domain/fleet/fleet.ts';
import {
  FLEET_ID_PREFIX,
  queueOwnerOf,
  type FleetMemo,
  type FleetRequest,
} from '../../domain/fleet/workflow.ts';
import { count } from '../../domain/format.ts';
import {
  HISTORY_FORMAT,
  SEARCH_ATTRIBUTES,
  taskQueueOf,
  upgradeIdFor,
  WORKFLOW_TYPES,
} from '../../domain/rollout/workflow.ts';
import type { Temporal } from '../upgrades/temporal.ts';
import { FleetReader } from './reader.ts';
import { printable } from '../render/text.ts';
import { rulesOfStages } from './render/plan.ts';

/** Temporal allows the details 20 KB. */
const MAX_DETAIL_LINES = 40;

export function newFleetId({ name, purpose }: Fleet): string {
  const named = { cluster: { uid: '', name }, purpose, to: purpose };
  return FLEET_ID_PREFIX + upgradeIdFor(named, new Date(), randomBytes(3).toString('hex'));
}

/** `digest` is absent for the demo's simulated fleet. */
export async function startFleet(
  temporal: Temporal,
  id: string,
  fleet: Fleet,
  digest?: string,
): Promise<FleetReader> {
  const { name, purpose, startedBy, startReason, stages, members, notify = [] } = fleet;
  const gates = stages.flatMap((stage) => stage.gates ?? []);
  const startedAtMs = Date.now();
  const memo: FleetMemo = {
    fleet: {
      format: HISTORY_FORMAT,
      name,
      purpose,
      startedBy,
      startReason,
      startedAtMs,
      digest,
      gates,
      notify,
    },
  };
  const request: FleetRequest = { fleet };
  await temporal.call((client) =>
    client.workflow.start(WORKFLOW_TYPES.fleet, {
      workflowId: id,
      taskQueue: taskQueueOf(queueOwnerOf(id, name)),
      // The Web UI opens on the input, and no URL opens the User Metadata tab, so the input points to it.
      args: [{ readMe: 'For progress, waits and failures, open the tab User Metadata.', ...request }],
      memo: { ...memo },
      typedSearchAttributes: [
        { key: defineSearchAttributeKey(SEARCH_ATTRIBUTES.state, 'KEYWORD'), value: 'starting' },
      ],
      staticDetails: [
        `Started by \`${startedBy}\`${digest ? '' : ', on **simulated** clusters'}.`,
        '',
        ...rulesOfStages(fleet)
          .slice(0, MAX_DETAIL_LINES)
          .map((line) => `    ${printable(line).slice(0, 300)}`),
      ].join('\n'),
      staticSummary: `The ${purpose} of the fleet ${name}: ${count(members.length, 'cluster')}`,
    }),
  );
  return new FleetReader(temporal, id);
}
