// The proxy keeps each background worker's environment for the next worker, in memory, as values may be secrets.
import { Client, type Server, type ServerUnaryCall, credentials, type sendUnaryData } from '@grpc/grpc-js';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import { SERVER_NAME, readLogin } from '../proxy/login.ts';
import { type ServerRecord, temporalFolder } from './layout.ts';

const PATH = '/belay.Environments/Keep';
const CALL_TIMEOUT_MS = 10_000;

/** Both the request and the response. A request with no environment only reads. */
interface Entry {
  uid: string;
  environment?: NodeJS.ProcessEnv;
}

const encode = (entry: Entry): Buffer => Buffer.from(JSON.stringify(entry));
const decode = (bytes: Buffer): Entry => JSON.parse(bytes.toString()) as Entry;

export function serveEnvironments(server: Server): void {
  const kept = new Map<string, NodeJS.ProcessEnv>();
  const keep = ({ request }: ServerUnaryCall<Entry, Entry>, answer: sendUnaryData<Entry>): void => {
    const { uid, environment } = request;
    if (environment) kept.set(uid, environment);
    answer(null, { uid, environment: kept.get(uid) });
  };
  server.register(PATH, keep, encode, decode, 'unary');
}

/** Stores the environment in the proxy, if one is given. Returns the one stored for the cluster. */
export function keptEnvironment(
  { address }: ServerRecord,
  { uid }: ClusterIdentity,
  environment?: NodeJS.ProcessEnv,
): Promise<NodeJS.ProcessEnv | undefined> {
  const login = readLogin(temporalFolder());
  const [certificate, key] = [Buffer.from(login.certificate), Buffer.from(login.key)];
  const client = new Client(address, credentials.createSsl(certificate, key, certificate), {
    'grpc.ssl_target_name_override': SERVER_NAME,
    'grpc.enable_http_proxy': 0,
  });
  return new Promise((resolve, reject) => {
    const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
    client.makeUnaryRequest(PATH, encode, decode, { uid, environment }, options, (error, answer) => {
      client.close();
      if (error) reject(error);
      else resolve(answer?.environment);
    });
  });
}
