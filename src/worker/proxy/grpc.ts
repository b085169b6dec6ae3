// The proxy's gRPC port. It completes a TLS handshake only with a client that has the owner's login.
import type { Socket } from 'node:net';
import {
  Server,
  ServerCredentials,
  type ServerUnaryCall,
  type ServiceError,
  type sendUnaryData,
  status,
} from '@grpc/grpc-js';
import { messageOf } from '../../domain/errors.ts';
import type { Login } from './login.ts';
import { type Message, SCHEMA } from './messages.ts';
import type { Relay } from './relay.ts';
import { ANY_SIZE, type Method, WORKFLOW_SERVICE, methodOf } from './upstream.ts';

const SERVICES = [
  WORKFLOW_SERVICE,
  SCHEMA.lookupService('temporal.api.operatorservice.v1.OperatorService'),
  SCHEMA.lookupService('grpc.health.v1.Health'),
];

export function grpcPort(
  login: Login,
  relay: Relay,
  addMethods?: (server: Server) => void,
): (socket: Socket) => void {
  const server = new Server(ANY_SIZE);
  addMethods?.(server);
  for (const service of SERVICES) {
    for (const { name, responseStream } of service.methodsArray) {
      if (!responseStream) register(server, methodOf(name, service), relay);
    }
  }
  const [certificate, key] = [Buffer.from(login.certificate), Buffer.from(login.key)];
  const tls = ServerCredentials.createSsl(certificate, [{ cert_chain: certificate, private_key: key }], true);
  const injector = server.createConnectionInjector(tls);
  return (socket) => injector.injectConnection(socket.setNoDelay());
}

function register(server: Server, method: Method, relay: Relay): void {
  const handle = (call: ServerUnaryCall<Message, Message>, answer: sendUnaryData<Message>): void => {
    const cancellation = new AbortController();
    call.once('cancelled', () => cancellation.abort(CANCELLED));
    const options = { metadata: call.metadata, deadline: call.getDeadline(), signal: cancellation.signal };
    relay.call(method, call.request, options).then(
      (response) => answer(null, response),
      (error: unknown) => answer(asStatus(error)),
    );
  };
  server.register(
    method.path,
    handle,
    (response: Message) => Buffer.from(method.response.encode(response).finish()),
    (bytes) => method.request.decode(bytes) as Message,
    'unary',
  );
}

const CANCELLED = { code: status.CANCELLED, details: 'the client has gone' };

/** The server's errors pass unchanged. The proxy's own, such as a full disk, become UNAVAILABLE so clients retry. */
function asStatus(error: unknown): Partial<ServiceError> {
  const { code, details, metadata } = error as Partial<ServiceError>;
  if (typeof code === 'number') return { code, details, metadata };
  console.error(`${new Date().toISOString()} ERROR belay's proxy:`, error);
  return { code: status.UNAVAILABLE, details: `belay's proxy: ${messageOf(error)}` };
}
