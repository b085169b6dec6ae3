// Opens the seals in what the server answers, and drops each payload that the owner did not seal.
import { createHash } from 'node:crypto';
import type { google, temporal } from '@temporalio/proto';
import type protobuf from 'protobufjs';
import type { Keys } from './keys.ts';
import { type Message, TYPES, mapValues, millisecondsOf, rewrite } from './messages.ts';
import { PURPOSES, matches } from './purposes.ts';
import type { Opened, Purpose, Sealable, Sealer } from './seal.ts';

type Payload = temporal.api.common.v1.IPayload;

export function digestOf(payload: Payload): string {
  return createHash('sha256')
    .update(payload.data ?? '')
    .digest('hex');
}

export class Opener {
  readonly #seals = new WeakMap<Message, Opened>();
  readonly #unsealed: Set<string>;

  constructor(
    readonly sealer: Sealer,
    private readonly keys: Keys,
  ) {
    this.#unsealed = new Set(keys.unsealed);
  }

  open(type: protobuf.Type, response: Message): void {
    rewrite(type, response, {
      Payload: (payload: Payload) =>
        this.#open('Payload', payload) ?? (this.#unsealed.has(digestOf(payload)) ? payload : undefined),
      Payloads: (list: temporal.api.common.v1.IPayloads, visitFields) =>
        this.#open('Payloads', list.payloads?.[0]) ?? (visitFields(), list),
      // The server writes failures of its own, such as timeouts.
      Failure: (failure: temporal.api.failure.v1.IFailure, visitFields) =>
        this.#open('Failure', failure.encodedAttributes) ?? (visitFields(), failure),

      HistoryEvent: (event: temporal.api.history.v1.IHistoryEvent, visitFields) => {
        if (!this.predatesSeals(event.eventTime)) visitFields();
        return event;
      },
      PollActivityTaskQueueResponse: (
        task: temporal.api.workflowservice.v1.IPollActivityTaskQueueResponse,
        visitFields,
      ) => {
        const input = task.input?.payloads;
        visitFields();
        if (this.predatesSeals(task.scheduledTime)) task.input = { payloads: input };
        return task;
      },
      WorkflowExecutionInfo: (info: temporal.api.workflow.v1.IWorkflowExecutionInfo, visitFields) => {
        if (this.predatesSeals(info.closeTime)) return info;
        visitFields();
        const purpose = PURPOSES.memo(info.execution?.workflowId);
        const isOwn = (field: Payload): boolean => !this.#seals.has(field) || !!this.sealOf(field, purpose);
        if (info.memo?.fields)
          info.memo.fields = mapValues(info.memo.fields, (field) => (isOwn(field) ? field : undefined));
        return info;
      },
    });
  }

  /** The seal that a part of an opened response had, if it was made for that purpose. */
  sealOf(part: Message | null | undefined, purpose: Purpose): Opened | undefined {
    const seal = part ? this.#seals.get(part) : undefined;
    return matches(seal?.purpose, purpose) ? seal : undefined;
  }

  /** The server sets the time of an event, so nobody can pass a new one off as old. */
  predatesSeals(time: google.protobuf.ITimestamp | null | undefined): boolean {
    return !!time && millisecondsOf(time) > 0 && millisecondsOf(time) < this.keys.sealedSinceMs;
  }

  /** For the Web UI, which has the same messages as JSON, and only shows them. */
  openJson(text: string): string {
    const open = (type: Sealable, value: unknown): unknown => {
      const { metadata, data } = (value ?? {}) as { metadata?: { label?: unknown }; data?: unknown };
      if (typeof metadata?.label !== 'string' || typeof data !== 'string') return undefined;
      const opened = this.sealer.open(type, TYPES.Payload.fromObject({ metadata, data }) as Payload);
      return opened && TYPES[type].toObject(opened.message as protobuf.Message, AS_JSON);
    };
    const revive = (
      _: string,
      value: { payloads?: unknown[]; encodedAttributes?: unknown } | null,
    ): unknown =>
      open('Payload', value) ??
      open('Payloads', value?.payloads?.[0]) ??
      open('Failure', value?.encodedAttributes) ??
      value;
    return JSON.stringify(JSON.parse(text, revive));
  }

  #open(type: Sealable, payload: Payload | null | undefined): Message | undefined {
    const opened = this.sealer.open(type, payload);
    if (opened) this.#seals.set(opened.message, opened);
    return opened?.message;
  }
}

const AS_JSON = { bytes: String, enums: String, longs: String };
