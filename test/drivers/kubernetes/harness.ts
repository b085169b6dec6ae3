import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';

import type { Cluster } from '../../../src/domain/drivers/cluster.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import type { Timeouts } from '../../../src/drivers/kubernetes/api.ts';
import { connectKubernetes, type KubernetesConnection } from '../../../src/drivers/kubernetes/connect.ts';
import { base64, type Identity, selfSigned } from './certificates.ts';
import { FakeApi, type Json } from './fake-api.ts';

export const TOKEN = 'hunter2-token';
export const SERVER = selfSigned('api');

export interface Setup {
  /** Fields of the kubeconfig's cluster and user. */
  cluster?: Json;
  user?: Json;
  identity?: Identity;
  pinnedUid?: string;
  timeouts?: Partial<Timeouts>;
}

/** A fake API server of the test's own, and the driver connected to it. */
export async function start(
  setup: Setup = {},
): Promise<{ api: FakeApi; cluster: Cluster; connection: KubernetesConnection }> {
  const { identity = SERVER, user = { token: TOKEN }, pinnedUid } = setup;
  const api = new FakeApi(identity);
  const server = await api.listen();
  onTestFinished(() => api.close());

  const endpoint = { server, 'certificate-authority-data': base64(identity.cert), ...setup.cluster };
  const kubeconfig = scratchFile('config', stringify(kubeconfigOf('lab', endpoint, user)));
  const timeouts = { requestMs: 20_000, pageMs: 20_000, pluginMs: 20_000, ...setup.timeouts };
  const connection = connectKubernetes({ kubeconfig, pinnedUid }, timeouts);
  onTestFinished(() => connection.close());
  return { api, connection, cluster: connection.cluster(new AbortController().signal) };
}

export function kubeconfigOf(name: string, cluster: Json, user: Json = {}): Json {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': `admin@${name}`,
    clusters: [{ name, cluster }],
    users: [{ name: 'admin', user }],
    contexts: [{ name: `admin@${name}`, context: { cluster: name, user: 'admin' } }],
  };
}

export function scratchFile(name: string, content: string | Buffer): string {
  const folder = mkdtempSync(join(tmpdir(), 'belay-kubernetes-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export async function failureOf(action: Promise<unknown> | (() => unknown)): Promise<BelayError> {
  try {
    await (typeof action === 'function' ? action() : action);
  } catch (error) {
    if (error instanceof BelayError) return error;
    throw error;
  }
  throw new Error('it did not fail');
}

export function putNode(api: FakeApi, name: string, fields: Json = {}): Json {
  return api.put('/api/v1/nodes', { ...fields, metadata: { name, ...fields.metadata } });
}

export function putPod(api: FakeApi, name: string, fields: Json = {}): Json {
  const metadata = { name, namespace: 'shop', ...fields.metadata };
  const spec = { nodeName: 'w1', ...fields.spec };
  return api.put(`/api/v1/namespaces/${metadata.namespace}/pods`, { ...fields, metadata, spec });
}
