import { createSecureContext } from 'node:tls';
import { type ClientConfigProfile, type ClientConnectConfig, toClientOptions } from '@temporalio/envconfig';
import { messageOf } from '../../domain/errors.ts';

/** Reads the files that the profile names. Throws on settings that gRPC would reject later or silently ignore. */
export function connectConfigOf(profile: ClientConfigProfile): ClientConnectConfig {
  // A key from a file or a Secret often ends in a line break. An empty one would still turn TLS on.
  const apiKey = profile.apiKey?.trim() || undefined;
  if (apiKey !== undefined && /[^ -~]/.test(apiKey)) {
    throw new Error('the API key holds a character that is not printable ASCII');
  }
  const { clientCert, clientKey, disabled } = profile.tls ?? {};
  if (!disabled && !clientCert !== !clientKey) {
    throw new Error(clientCert ? 'the client certificate has no key' : 'the client key has no certificate');
  }

  const config = toClientOptions({ ...profile, apiKey });
  const { tls } = config.connectionOptions;
  if (tls && tls !== true) {
    if (tls.serverRootCACertificate) requireAuthority(tls.serverRootCACertificate);
    if (tls.clientCertPair) requirePair(tls.clientCertPair);
  }
  return config;
}

function requireAuthority(pem: Uint8Array): void {
  if (!Buffer.from(pem).includes('-----BEGIN CERTIFICATE-----')) {
    throw new Error("the server's CA certificate is not in PEM form");
  }
}

function requirePair({ crt, key }: { crt: Uint8Array; key: Uint8Array }): void {
  try {
    createSecureContext({ cert: Buffer.from(crt), key: Buffer.from(key) });
  } catch (cause) {
    throw new Error(`the client certificate and key are not a pair in PEM form (${messageOf(cause)})`, {
      cause,
    });
  }
}
