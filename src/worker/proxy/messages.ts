// Walks Temporal's messages by their schema, so no field that holds a payload is missed.
import proto from '@temporalio/proto';
import protobuf from 'protobufjs';

export import api = proto.temporal.api.workflowservice.v1;

export type Message = object;

export const SCHEMA = (proto as unknown as protobuf.Root).resolveAll();

export const TYPES = {
  Payload: SCHEMA.lookupType('temporal.api.common.v1.Payload'),
  Payloads: SCHEMA.lookupType('temporal.api.common.v1.Payloads'),
  Failure: SCHEMA.lookupType('temporal.api.failure.v1.Failure'),
};

/** The server itself reads or writes the payloads in these message types. */
const NEVER_SEALED = new Set(['SearchAttributes', 'AggregationGroup']);

/** Keyed by message type. Each visitor returns the message's replacement, or undefined to drop it. */
type Visitors = Record<
  string,
  ((message: never, visitFields: () => void) => Message | undefined) | undefined
>;

/** Passes the message, and each nested message, through the visitor for its type. */
export function rewrite(type: protobuf.Type, message: Message, visitors: Visitors): Message | undefined {
  if (NEVER_SEALED.has(type.name)) return message;
  const fields = message as Record<string, Message | null | undefined>;
  const visitFields = (): void => {
    for (const [name, value] of Object.entries(fields)) {
      const { resolvedType, map } = type.fields[name] ?? {};
      if (!value || !(resolvedType instanceof protobuf.Type)) continue;
      const visit = (each: Message): Message | undefined => rewrite(resolvedType, each, visitors);
      if (Array.isArray(value)) fields[name] = value.flatMap((each: Message) => visit(each) ?? []);
      else fields[name] = map ? mapValues(value as Record<string, Message>, visit) : visit(value);
    }
  };
  const visitor = visitors[type.name];
  if (visitor) return visitor(message as never, visitFields);
  visitFields();
  return message;
}

/** Drops the keys for which `change` returns undefined. */
export function mapValues<T>(map: Record<string, T>, change: (value: T) => T | undefined): Record<string, T> {
  return Object.fromEntries(
    Object.entries(map).flatMap(([key, value]) => {
      const changed = change(value);
      return changed === undefined ? [] : [[key, changed]];
    }),
  );
}
