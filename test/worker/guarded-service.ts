import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as http2 from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { inject, onTestFinished, vi } from 'vitest';
import { openClient } from '../../src/worker/temporal/connection.ts';
import { registerSearchAttributes } from '../../src/worker/temporal/search-attributes.ts';
import { type Identity, selfSigned } from '../drivers/kubernetes/certificates.ts';
import { LONG_POLL, type StateFolder } from './state-folder.ts';

export const API_KEY = 'the-right-api-key';
export const SERVER_NAME = 'temporal.test';

/** A namespace of its own on the tests' server, and its operator, who is let in with no proxy. */
export async function newNamespace() {
  const namespace = `ops-${randomUUID()}`;
  const client = openClient({ embedded: false, namespace, options: { address: inject('temporalAddress') } });
  onTestFinished(() => client.connection.close());
  await client.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: proto.google.protobuf.Duration.fromObject({ seconds: 86_400 }),
  });
  await vi.waitFor(() => client.workflow.count(), LONG_POLL);
  return { namespace, addSearchAttributes: () => registerSearchAttributes(client) };
}

/**
 * The tests' server as Temporal Cloud would offer it: behind TLS, to callers with a key or a certificate, and
 * without the operator API. Points the TEMPORAL_ variables at it.
 */
export async function guardedService(folder: StateFolder, namespace: string, demands: 'key' | 'certificate') {
  // The native client refuses an authority's certificate as a server's own.
  const authority = selfSigned('authority');
  const identity = issuedBy(authority, folder, demands === 'key' ? 'IP:127.0.0.1' : `DNS:${SERVER_NAME}`);
  const upstream = http2.connect(`http://${inject('temporalAddress')}`);
  const server = http2.createSecureServer({
    ...identity,
    ...(demands === 'certificate' && { ca: authority.cert, requestCert: true, rejectUnauthorized: true }),
  });
  const service = { key: API_KEY, address: '' };

  server.on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    const refuse = (code: status, message: string) =>
      stream.respond(
        { 'content-type': 'application/grpc', 'grpc-status': code, 'grpc-message': encodeURI(message) },
        { endStream: true },
      );
    if (demands === 'key' && headers.authorization !== `Bearer ${service.key}`) {
      // As a careless gateway would.
      refuse(status.UNAUTHENTICATED, `no such key: ${headers.authorization}`);
    } else if (headers[':path']?.includes('OperatorService')) {
      refuse(status.PERMISSION_DENIED, 'Request unauthorized.');
    } else {
      forward(stream, upstream.request({ ...headers, ':scheme': 'http' }));
    }
  });
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const each of [...sockets, upstream]) each.destroy();
  });

  service.address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  vi.stubEnv('TEMPORAL_ADDRESS', service.address);
  vi.stubEnv('TEMPORAL_NAMESPACE', namespace);
  vi.stubEnv('TEMPORAL_TLS_SERVER_CA_CERT_PATH', folder.write('ca.pem', authority.cert));
  if (demands === 'key') {
    vi.stubEnv('TEMPORAL_API_KEY', API_KEY);
  } else {
    const { cert, key } = issuedBy(authority, folder, 'DNS:belay.test');
    vi.stubEnv('TEMPORAL_TLS_SERVER_NAME', SERVER_NAME);
    vi.stubEnv('TEMPORAL_TLS_CLIENT_CERT_PATH', folder.write('client.pem', cert));
    vi.stubEnv('TEMPORAL_TLS_CLIENT_KEY_PATH', folder.write('client.key', key));
  }
  return service;
}

function issuedBy(authority: Identity, folder: StateFolder, altName: string): Identity {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -keyout -';
  const issuer = folder.write('authority.pem', authority.cert + authority.key);
  const fields = [
    '-subj',
    '/CN=leaf',
    '-addext',
    `subjectAltName=${altName}`,
    '-addext',
    'basicConstraints=CA:FALSE',
  ];
  const pem = execFileSync('openssl', [...request.split(' '), '-CA', issuer, ...fields], {
    stdio: 'pipe',
  }).toString();
  const start = pem.indexOf('-----BEGIN CERTIFICATE-----');
  return { key: pem.slice(0, start), cert: pem.slice(start) };
}

/** gRPC puts its status in the trailers, or in the headers of an answer that has no body. */
function forward(caller: http2.ServerHttp2Stream, call: http2.ClientHttp2Stream) {
  let trailers: http2.IncomingHttpHeaders = {};
  caller.pipe(call);
  caller.on('close', () => call.close(http2.constants.NGHTTP2_CANCEL));
  call.on('error', () => caller.destroy());
  call.on('trailers', (received) => (trailers = received));
  call.on('response', (headers) => {
    if (caller.closed || caller.destroyed) return;
    if ('grpc-status' in headers) return caller.respond(headers, { endStream: true });
    caller.respond(headers, { waitForTrailers: true });
    caller.on('wantTrailers', () => caller.sendTrailers(trailers));
    call.pipe(caller);
  });
}
