// Opens the seals in what the server answers, and drops each memo and heartbeat that the owner did not seal.
import type { temporal } from '@temporalio/proto';
import type protobuf from 'protobufjs';
import { type Message, TYPES, mapValues, rewrite } from './messages.ts';
import { PURPOSES, matches } from './purposes.ts';
import type { Opened, Purpose, Sealable, Sealer } from './seal.ts';
import { type Unsealed, digestOf } from './unsealed.ts';

type Payload = temporal.api.common.v1.IPayload;
type Payloads = temporal.api.common.v1.IPayloads;

export class Opener {
  readonly #seals = new WeakMap<Message, Opened>();
  readonly #digests: Set<string>;

  constructor(
    readonly sealer: Sealer,
    private readonly unsealed: Unsealed,
  ) {
    this.#digests = new Set(unsealed.digests);
  }

  open(type: protobuf.Type, response: Message): void {
    const opening =
      <M extends Message>(name: Sealable, sealedPart: (message: M) => Payload | null | undefined) =>
      (message: M, visitFields: () => void): Message => {
        const opened = this.sealer.open(name, sealedPart(message));
        if (opened) this.#seals.set(opened.message, opened);
        else visitFields();
        return opened?.message ?? message;
      };
    rewrite(type, response, {
      Payload: opening('Payload', (payload: Payload) => payload),
      Payloads: opening('Payloads', (list: Payloads) => list.payloads?.[0]),
      Failure: opening('Failure', (failure: temporal.api.failure.v1.IFailure) => failure.encodedAttributes),
      PendingActivityInfo: this.#withOwnHeartbeat,
      PollActivityTaskQueueResponse: this.#withOwnHeartbeat,
      WorkflowExecutionInfo: this.#withOwnMemo,
    });
  }

  readonly #withOwnHeartbeat = (
    task: { heartbeatDetails?: Payloads | null },
    visitFields: () => void,
  ): Message => {
    visitFields();
    const { heartbeatDetails: details } = task;
    if (details && !this.#seals.has(details) && !details.payloads?.every((each) => this.#wasListed(each)))
      task.heartbeatDetails = null;
    return task;
  };

  /** Drops unsealed memo fields: a memo names the credentials and the inventory script that a worker starts with. */
  readonly #withOwnMemo = (
    info: temporal.api.workflow.v1.IWorkflowExecutionInfo,
    visitFields: () => void,
  ): Message => {
    visitFields();
    const run = this.unsealed.runs[info.execution?.runId ?? ''];
    if (!info.memo?.fields || run?.isOpen === false) return info;
    const purpose = PURPOSES.memo(info.execution?.workflowId);
    info.memo.fields = mapValues(info.memo.fields, (field) =>
      this.sealOf(field, purpose) || (run && this.#wasListed(field)) ? field : undefined,
    );
    return info;
  };

  #wasListed(payload: Payload): boolean {
    return this.#digests.has(digestOf(payload));
  }

  /** The seal that a part of an opened response had, if it was made for that purpose. */
  sealOf(part: Message | null | undefined, purpose: Purpose): Opened | undefined {
    const seal = part ? this.#seals.get(part) : undefined;
    return matches(seal?.purpose, purpose) ? seal : undefined;
  }

  predatesSeals(runId: string, eventId: number): boolean {
    return eventId <= (this.unsealed.runs[runId]?.lastEventId ?? 0);
  }

  /** Opens the seals in JSON for the Web UI. Purposes are not checked, since the UI only displays the data. */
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
}

const AS_JSON = { bytes: String, enums: String, longs: String };
