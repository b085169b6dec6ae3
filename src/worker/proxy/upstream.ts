import { Client, Metadata, credentials } from '@grpc/grpc-js';
import type protobuf from 'protobufjs';
import { type Message, SCHEMA } from './messages.ts';

const OWN_CALL_TIMEOUT_MS = 10_000;

export const WORKFLOW_SERVICE = SCHEMA.lookupService('temporal.api.workflowservice.v1.WorkflowService');

/** The proxy sets no message size limit, since the server has its own. */
export const ANY_SIZE = { 'grpc.max_receive_message_length': -1, 'grpc.max_send_message_length': -1 };

export interface Method {
  name: string;
  path: string;
  request: protobuf.Type;
  response: protobuf.Type;
}

/** The parts of a client's call other than its request. */
export interface CallOptions {
  metadata?: Metadata;
  deadline?: Date | number;
  signal?: AbortSignal;
}

export function methodOf(name: string, service = WORKFLOW_SERVICE): Method {
  const method = service.methods[name];
  if (!method?.resolvedRequestType || !method.resolvedResponseType)
    throw new Error(`Temporal has no ${name}`);
  return {
    name,
    path: `/${service.fullName.slice(1)}/${name}`,
    request: method.resolvedRequestType,
    response: method.resolvedResponseType,
  };
}

/** The Temporal server behind the proxy. */
export class Upstream {
  readonly #client: Client;

  constructor(address: string) {
    this.#client = new Client(address, credentials.createInsecure(), {
      ...ANY_SIZE,
      'grpc.enable_http_proxy': 0,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 1_000,
    });
  }

  call<Response extends Message>(
    method: Method,
    request: Message,
    options: CallOptions = {},
  ): Promise<Response> {
    const { metadata = new Metadata(), deadline = Date.now() + OWN_CALL_TIMEOUT_MS, signal } = options;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const call = this.#client.makeUnaryRequest(
        method.path,
        (message: Message) => Buffer.from(method.request.encode(message).finish()),
        (bytes) => method.response.decode(bytes) as Message,
        request,
        metadata,
        { deadline },
        (error, response) => (error ? reject(error) : resolve(response as Response)),
      );
      signal?.addEventListener('abort', () => call.cancel());
    });
  }
}
