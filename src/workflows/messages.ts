import { defineQuery, defineSignal } from '@temporalio/workflow';
import { ACCEPTED_LOSS_QUERY, type AcceptedLoss } from '../domain/empty-dirs.ts';
import type { Status } from '../domain/status.ts';
import { STATUS_QUERY } from '../domain/upgrade.ts';
import type { Report, StandDown, Word } from '../domain/visit.ts';

export const statusQuery = defineQuery<Status>(STATUS_QUERY);
/** A drain asks for it, as the list may be too long to go into the input of every activity. */
export const acceptedLossQuery = defineQuery<AcceptedLoss>(ACCEPTED_LOSS_QUERY);

// Between belay's own workflows. People's signals are the verbs of domain/orders.ts.
export const reportSignal = defineSignal<[Report]>('internal:report');
export const standDownSignal = defineSignal<[StandDown]>('internal:stand-down');
export const wordSignal = defineSignal<[Word]>('internal:word');
export const askSignal = defineSignal<[Pick<Report, 'index' | 'round'>]>('internal:ask-approval');
export const warnSignal = defineSignal<[Pick<Report, 'index' | 'round'>]>('internal:failing');
