// The owner's login: one self-signed certificate and its key, which both the proxy and its clients present and trust.
// So a client also knows that it has reached its own proxy, and not another program that took the port.
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { writePrivateFile } from '../local/private-file.ts';

const SUBJECT = 'belay login';
const DAY_MS = 24 * 3_600_000;

export const SERVER_NAME = 'localhost';

/** In PEM form. */
export interface Login {
  certificate: string;
  key: string;
}

interface LoginFile {
  profile: { default: { address: string; tls: Record<string, string> } };
}

/** The login is stored as a profile that Temporal's own programs can use. */
const loginPathIn = (folder: string): string => join(folder, 'login.toml');

export function readLogin(folder: string): Login {
  const { tls } = (parse(readFileSync(loginPathIn(folder), 'utf8')) as unknown as LoginFile).profile.default;
  return { certificate: tls.client_cert_data ?? '', key: tls.client_key_data ?? '' };
}

/** Creates the login if the folder has none, and records the proxy's current address in it. */
export async function ensureLogin(folder: string, address: string): Promise<void> {
  const path = loginPathIn(folder);
  const { certificate, key } = existsSync(path) ? readLogin(folder) : await newLogin();
  const tls = {
    server_name: SERVER_NAME,
    server_ca_cert_data: certificate,
    client_cert_data: certificate,
    client_key_data: key,
  };
  const file: LoginFile = { profile: { default: { address, tls } } };
  writePrivateFile(path, `${stringify(file)}\n`);
}

/** Whether a client certificate is a belay login, which means that belay's proxy is in front of the service. */
export function isLogin(certificate: Uint8Array): boolean {
  return new X509Certificate(certificate).subject === `CN=${SUBJECT}`;
}

async function newLogin(): Promise<Login> {
  const { generate } = await import('selfsigned');
  const made = await generate([{ name: 'commonName', value: SUBJECT }], {
    keyType: 'ec',
    algorithm: 'sha256',
    // Valid from 1970, so a wrong clock cannot lock the owner out in the middle of an upgrade.
    notBeforeDate: new Date(DAY_MS),
    notAfterDate: new Date(Date.now() + 36_500 * DAY_MS),
    extensions: [
      { name: 'basicConstraints', cA: false },
      { name: 'extKeyUsage', serverAuth: true, clientAuth: true },
      { name: 'subjectAltName', altNames: [{ type: 2, value: SERVER_NAME }] },
    ],
  });
  return { certificate: made.cert, key: made.private };
}
