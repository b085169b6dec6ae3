import { SERVER_NAME, readLogin } from '../proxy/login.ts';
import { DEFAULT_NAMESPACE, type Endpoint } from '../temporal/endpoint.ts';
import { type ServerRecord, temporalFolder } from './layout.ts';

export function embeddedEndpoint({ address, ui }: ServerRecord): Endpoint {
  const login = readLogin(temporalFolder());
  const [crt, key] = [Buffer.from(login.certificate), Buffer.from(login.key)];
  const tls = { serverNameOverride: SERVER_NAME, serverRootCACertificate: crt, clientCertPair: { crt, key } };
  return { embedded: true, namespace: DEFAULT_NAMESPACE, options: { address, tls }, ui };
}
