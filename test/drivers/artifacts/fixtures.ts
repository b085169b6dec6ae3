import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import tls from 'node:tls';
import { expect, onTestFinished, vi } from 'vitest';
import type { Artifact, Download } from '../../../src/domain/artifacts/downloads.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { ArtifactCache, type CacheOptions } from '../../../src/drivers/artifacts/cache.ts';
import type { DownloadLimits } from '../../../src/drivers/artifacts/limits.ts';
import { selfSigned } from '../kubernetes/certificates.ts';

const IDENTITY = selfSigned('mirror');
const { connect } = tls;

export const CONTENT = 'the new kubelet';
export const PATH = 'dl.example.invalid/v1/kubelet';
export const KUBELET = downloadAt(`https://${PATH}`);

export function downloadAt(url: string): Download {
  return { url, checksumUrl: `${url}.sha256` };
}

export function sha256Of(content: string): string {
  return createHash('sha256').update(content).digest('hex');
}

export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'belay-artifacts-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export interface TestCache {
  directory: string;
  fetch(download?: Download, signal?: AbortSignal): Promise<Artifact>;
  close(): Promise<void>;
}

/** It asks its source on every fetch and retries at once, unless the limits say otherwise. */
export function openCache(options: Partial<CacheOptions>, limits: Partial<DownloadLimits> = {}): TestCache {
  const { directory = tempFolder() } = options;
  const cache = new ArtifactCache(
    { ...options, directory },
    { freshMs: 0, retryDelaysMs: [0, 0], ...limits },
  );
  onTestFinished(() => cache.close());
  return {
    directory,
    fetch: (download = KUBELET, signal = new AbortController().signal) =>
      cache.artifacts(signal).fetch(download),
    close: () => cache.close(),
  };
}

/** A web server on loopback that holds the kubelet and its checksum. It lasts for one test. */
export class TestSite {
  readonly requests: IncomingMessage[] = [];
  readonly routes = new Map<string, string | RequestListener>([
    [`/${PATH}`, CONTENT],
    [`/${PATH}.sha256`, sha256Of(CONTENT)],
  ]);
  url = '';

  static async start(scheme: 'https' | 'http' = 'https'): Promise<TestSite> {
    const site = new TestSite();
    const serve: RequestListener = (request, response) => {
      site.requests.push(request);
      const route = site.routes.get(request.url?.split('?')[0] ?? '');
      if (typeof route === 'function') route(request, response);
      else response.writeHead(route === undefined ? 404 : 200).end(route);
    };
    const server = scheme === 'https' ? createSecureServer(IDENTITY, serve) : createServer(serve);
    // NODE_EXTRA_CA_CERTS is read only when a process starts.
    const trusting = vi
      .spyOn(tls, 'connect')
      .mockImplementation((options) => connect({ ...options, ca: IDENTITY.cert }));
    onTestFinished(() => trusting.mockRestore());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    site.url = `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => server.close().closeAllConnections());
    return site;
  }

  gets(path: string): number {
    return this.requests.filter(({ method, url }) => method === 'GET' && url === path).length;
  }
}

export async function failureOf(work: Promise<unknown>, id: string): Promise<BelayError> {
  const outcome = await work.catch((error: unknown) => error);
  expect(outcome).toBeInstanceOf(BelayError);
  expect(outcome).toMatchObject({ kind: 'blocked', details: { id, remedy: expect.any(String) } });
  return outcome as BelayError;
}
