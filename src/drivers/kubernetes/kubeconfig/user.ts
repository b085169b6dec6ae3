import { dirname, resolve } from 'node:path';

import { z } from 'zod';

import type { Endpoint } from './cluster.ts';
import { badKubeconfig, type Entry, fieldsOf, nameSchema } from './file.ts';
import { isMatchingPair, readPem } from './pem.ts';
import { inBase64, type SoleContext } from './sole-context.ts';
import type { ClientCertificate, ExecPlugin, User } from './target.ts';

/** Text that is valid in an HTTP header. */
export const tokenSchema = z
  .string()
  .trim()
  .regex(/^[ -~]+$/);

const execSchema = z.object({
  apiVersion: z.string(),
  command: z.string().min(1),
  args: z.array(nameSchema).nullish(),
  env: z.array(z.object({ name: z.string(), value: nameSchema })).nullish(),
  provideClusterInfo: z.boolean().nullish(),
});

const userSchema = z.object({
  'client-certificate': z.string().optional(),
  'client-certificate-data': z.string().optional(),
  'client-key': z.string().optional(),
  'client-key-data': z.string().optional(),
  token: tokenSchema.optional(),
  tokenFile: z.string().optional(),
  username: z.string().optional(),
  password: z.string().default(''),
  exec: execSchema.optional(),
  'auth-provider': z
    .object({ config: z.object({ 'id-token': tokenSchema.optional() }).nullish() })
    .optional(),
  as: tokenSchema.optional(),
  'as-uid': tokenSchema.optional(),
  'as-groups': z.array(tokenSchema).optional(),
  'as-user-extra': z.record(z.string(), z.array(tokenSchema)).optional(),
});

type UserFields = z.infer<typeof userSchema>;

export function userOf(entry: Entry, endpoint: Endpoint): User {
  const fields = fieldsOf(entry, userSchema);
  return {
    certificate: certificateOf(entry, fields),
    authorization: authorizationOf(entry, fields),
    tokenFile: fields.tokenFile && resolve(dirname(entry.path), fields.tokenFile),
    plugin: fields.exec && pluginOf(entry, fields.exec, endpoint),
    impersonation: impersonationOf(fields),
  };
}

/** The entry with no relative path and no prompt, for a script's kubeconfig in another folder. */
export function portableUser(entry: Entry, { certificate, tokenFile, plugin }: User): SoleContext['user'] {
  const { 'auth-provider': provider, exec, token, ...same } = fieldsOf(entry, userSchema);
  return {
    ...same,
    'client-certificate': undefined,
    'client-certificate-data': inBase64(certificate?.cert),
    'client-key': undefined,
    'client-key-data': inBase64(certificate?.key),
    // Pass only the id-token. A refresh would spend the user's refresh token, and the new one would be lost.
    token: token ?? provider?.config?.['id-token'],
    tokenFile,
    exec: exec && { ...exec, command: plugin?.command, interactiveMode: 'Never' },
  };
}

function certificateOf(entry: Entry, fields: UserFields): ClientCertificate | undefined {
  const pair = {
    cert: readPem(entry, fields, 'client-certificate'),
    key: readPem(entry, fields, 'client-key'),
  };
  if (pair.cert === undefined && pair.key === undefined) return undefined;
  if (isMatchingPair(pair)) return pair;
  throw badKubeconfig(entry.path, 'its client certificate and key are not a matching pair in PEM');
}

function authorizationOf(entry: Entry, fields: UserFields): string | undefined {
  // An OIDC token is used but never refreshed: that would spend the refresh token that kubectl holds.
  const token = fields.token ?? fields['auth-provider']?.config?.['id-token'];
  if (token !== undefined) return `Bearer ${token}`;
  if (fields['auth-provider']) {
    const remedy = 'Use an exec plugin, a client certificate or a token.';
    throw badKubeconfig(entry.path, 'its user has an auth-provider with no id-token', remedy);
  }
  return (
    fields.username && `Basic ${Buffer.from(`${fields.username}:${fields.password}`).toString('base64')}`
  );
}

function pluginOf(entry: Entry, exec: z.infer<typeof execSchema>, endpoint: Endpoint): ExecPlugin {
  const cluster = {
    server: endpoint.server,
    'tls-server-name': endpoint.tlsServerName,
    'insecure-skip-tls-verify': endpoint.skipTlsVerify,
    'certificate-authority-data': inBase64(endpoint.ca),
    'proxy-url': endpoint.proxyUrl,
    config: endpoint.pluginConfig,
  };
  const spec = { interactive: false, ...(exec.provideClusterInfo && { cluster }) };
  return {
    command: exec.command.includes('/') ? resolve(dirname(entry.path), exec.command) : exec.command,
    args: exec.args ?? [],
    env: {
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec }),
    },
  };
}

/** A user who limits their rights by impersonation must not find belay acting with more. */
function impersonationOf(fields: UserFields): Record<string, string[]> {
  const headers: Record<string, string[]> = {};
  if (fields.as) headers['impersonate-user'] = [fields.as];
  if (fields['as-uid']) headers['impersonate-uid'] = [fields['as-uid']];
  if (fields['as-groups']) headers['impersonate-group'] = fields['as-groups'];
  for (const [key, values] of Object.entries(fields['as-user-extra'] ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}
