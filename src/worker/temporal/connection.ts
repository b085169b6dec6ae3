import { type Interceptor, status } from '@grpc/grpc-js';
import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { withoutCredentials } from './redact.ts';

/** Retries included. Longer than the 20 s for which the server holds a long poll of a history. */
const CALL_TIMEOUT_MS = 30_000;
const PROBE_TIMEOUT_MS = 5_000;
/** gRPC has no status code for a failed TLS handshake, so this matches OpenSSL's message. */
const TLS_ERROR = /certificate|SSL routines/;
const TLS_VARIABLES =
  'TEMPORAL_TLS_SERVER_CA_CERT_PATH, TEMPORAL_TLS_SERVER_NAME, TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH';

/** A client whose every call has a deadline. Close its connection after use. */
export function openClient(endpoint: Endpoint): Client {
  const retry = makeGrpcRetryInterceptor(defaultGrpcRetryOptions());
  const retryUntilDeadline: Interceptor = (options, nextCall) =>
    retry({ ...options, deadline: options.deadline ?? Date.now() + CALL_TIMEOUT_MS }, nextCall);
  return new Client({ connection: open(endpoint, [retryUntilDeadline]), namespace: endpoint.namespace });
}

/**
 * Checks once that the service answers and accepts the credentials, and returns the namespace's id. It does not retry,
 * because that would replace the reason for a failure with "deadline exceeded".
 */
export async function probe(endpoint: Endpoint): Promise<string> {
  const connection = open(endpoint, []);
  try {
    const { namespaceInfo } = await connection.withDeadline(Date.now() + PROBE_TIMEOUT_MS, () =>
      connection.workflowService.describeNamespace({ namespace: endpoint.namespace }),
    );
    return namespaceInfo?.id ?? '';
  } catch (error) {
    throw explain(endpoint, error);
  } finally {
    await connection.close();
  }
}

/** A short deadline, for a call that a loop repeats anyway and that must not stall the loop. */
export function briefly<T>(client: Client, call: () => Promise<T>): Promise<T> {
  return client.withDeadline(Date.now() + PROBE_TIMEOUT_MS, call);
}

/** Temporal's client wraps gRPC's error in some calls, and not in others. */
export function grpcStatusOf(error: unknown): { code: status; details: string } | undefined {
  if (isGrpcServiceError(error)) return error;
  return error instanceof Error ? grpcStatusOf(error.cause) : undefined;
}

export function explain(endpoint: Endpoint, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const { embedded, options, namespace } = endpoint;
  const service = `the Temporal service at ${options.address}`;
  const answer = grpcStatusOf(error);
  const reason = withoutCredentials(endpoint, answer?.details ?? messageOf(error));
  const seen = [reason.replace(/\s*Resolution note: $/, '').replace(/\s+/g, ' ')];
  switch (answer?.code) {
    case status.NOT_FOUND:
      return new BelayError('bad-input', `${service} has no namespace ${namespace}`, {
        remedy: 'Create it with `temporal operator namespace create`, or set TEMPORAL_NAMESPACE.',
      });
    case status.UNAUTHENTICATED:
    case status.PERMISSION_DENIED:
      return new BelayError('denied', `${service} refused our credentials`, {
        seen,
        remedy: 'Check TEMPORAL_API_KEY, the TEMPORAL_TLS variables, or your Temporal profile.',
      });
    default:
      if (options.tls && TLS_ERROR.test(reason)) {
        return new BelayError('denied', `cannot make a TLS connection to ${service}`, {
          seen,
          remedy: `Check ${TLS_VARIABLES}, or your Temporal profile.`,
        });
      }
      return new BelayError('unreachable', `cannot reach ${service}`, {
        seen,
        remedy: embedded
          ? '`belay resume` starts it again, and the operation goes on.'
          : 'Check TEMPORAL_ADDRESS or your Temporal profile. With neither, belay runs its own server. ' +
            (options.tls
              ? `A service may also hang up on a client certificate: see TEMPORAL_TLS_CLIENT_CERT_PATH.`
              : 'If the service speaks TLS, set TEMPORAL_TLS=true.'),
      });
  }
}

function open(endpoint: Endpoint, interceptors: Interceptor[]): Connection {
  return Connection.lazy({
    ...endpoint.options,
    interceptors,
    channelArgs: {
      // After the service restarts, gRPC would by default wait up to two minutes to reconnect.
      'grpc.max_reconnect_backoff_ms': 2_000,
      // With a shared subchannel pool, a new connection would inherit that backoff.
      'grpc.use_local_subchannel_pool': 1,
      // gRPC sends even loopback traffic to an `https_proxy`.
      'grpc.enable_http_proxy': endpoint.embedded ? 0 : 1,
    },
  });
}
