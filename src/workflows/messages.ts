import { defineQuery, defineSignal } from '@temporalio/workflow';
import { ACCEPTED_LOSS_QUERY, type AcceptedLoss } from '../domain/drain/empty-dirs.ts';
import type { Status } from '../domain/rollout/status.ts';
import { STATUS_QUERY } from '../domain/rollout/workflow.ts';
import type { Report, StopRequest, VisitMessage } from '../domain/visit/visit.ts';

export const statusQuery = defineQuery<Status>(STATUS_QUERY);
/** A drain queries the accepted emptyDir losses, because the list may be too long for every activity's input. */
export const acceptedLossQuery = defineQuery<AcceptedLoss>(ACCEPTED_LOSS_QUERY);

// Signals between belay's own workflows. Operator commands are the verbs in domain/rollout/commands.ts.
export const reportSignal = defineSignal<[Report]>('internal:report');
export const stopSignal = defineSignal<[StopRequest]>('internal:stand-down');
export const visitMessageSignal = defineSignal<[VisitMessage]>('internal:word');
export const askSignal = defineSignal<[Pick<Report, 'index' | 'round'>]>('internal:ask-approval');
export const warnSignal = defineSignal<[Pick<Report, 'index' | 'round'>]>('internal:failing');
