import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import type { RequestListener, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { CONTENT, downloadAt, failureOf, openCache, PATH, sha256Of, TestSite } from './fixtures.ts';

const FILE = `/${PATH}`;
const CHECKSUM = `${FILE}.sha256`;
const VERIFIED = { sha256: sha256Of(CONTENT) };

const status =
  (code: number, location?: string): RequestListener =>
  (_, response) =>
    response.writeHead(code, location ? { location } : {}).end();
const hangUp: RequestListener = (request) => request.socket.destroy();

/** Sends the file's first bytes, and hands over the response. */
function holdFile(site: TestSite): Promise<ServerResponse> {
  return new Promise((resolve) => {
    site.routes.set(FILE, (_, response) => response.write(CONTENT.slice(0, 3), () => resolve(response)));
  });
}

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
    vi.stubEnv(name, undefined);
    vi.stubEnv(name.toUpperCase(), undefined);
  }
});
afterEach(() => vi.unstubAllEnvs());

describe('a download', () => {
  it('comes from its official URL, through redirects', async () => {
    const site = await TestSite.start();
    site.routes
      .set('/kubelet', status(302, `${site.url}${FILE}`))
      .set('/kubelet.sha256', status(301, CHECKSUM));
    const { path } = await openCache({}).fetch(downloadAt(`${site.url}/kubelet`));
    expect(readFileSync(path, 'utf8')).toBe(CONTENT);
  });

  it('is transferred once for all callers and later processes, and its checksum once in a while', async () => {
    const site = await TestSite.start();
    const cache = openCache({ mirror: site.url }, { freshMs: 600_000 });
    await Promise.all(Array.from({ length: 20 }, () => cache.fetch()));
    await cache.fetch();
    expect([site.gets(FILE), site.gets(CHECKSUM)]).toEqual([1, 1]);
    await openCache({ mirror: site.url, directory: cache.directory }).fetch();
    expect([site.gets(FILE), site.gets(CHECKSUM)]).toEqual([1, 2]);
  });

  it('goes on for the others when one caller aborts', async () => {
    const site = await TestSite.start();
    const held = holdFile(site);
    const cache = openCache({ mirror: site.url });
    const controller = new AbortController();
    const [first, second] = [cache.fetch(undefined, controller.signal), cache.fetch()];
    const response = await held;

    controller.abort(new Error('stop'));
    await expect(first).rejects.toBe(controller.signal.reason);
    response.end(CONTENT.slice(3));
    expect(await second).toMatchObject(VERIFIED);
  });

  it('stops when its last caller aborts, and starts afresh for the next', async () => {
    const site = await TestSite.start();
    const held = holdFile(site);
    // A stall must not be what ends the first transfer.
    const cache = openCache({ mirror: site.url }, { stallTimeoutMs: 600_000 });
    const controller = new AbortController();
    const first = cache.fetch(undefined, controller.signal);
    const dropped = once(await held, 'close');

    controller.abort(new Error('stop'));
    site.routes.set(FILE, CONTENT);
    const next = cache.fetch();
    await expect(first).rejects.toThrow('stop');
    await dropped;
    expect(await next).toMatchObject(VERIFIED);
  });

  it('leaves nothing behind when the cache is closed under it', async () => {
    const site = await TestSite.start();
    const held = holdFile(site);
    const cache = openCache({ mirror: site.url });
    const failure = failureOf(cache.fetch(), 'download-failed');
    await held;
    await cache.close();
    await failure;
    expect(readdirSync(join(cache.directory, 'partial'))).toEqual([]);
  });
});

describe('a failing source', () => {
  it('is tried again after an error and after a cut transfer', async () => {
    const site = await TestSite.start();
    const answers: RequestListener[] = [
      status(503),
      (request, response) => response.write('the', () => hangUp(request, response)),
      (_, response) => response.end(CONTENT),
    ];
    site.routes.set(FILE, (request, response) => answers.shift()?.(request, response));
    expect(await openCache({ mirror: site.url }).fetch()).toMatchObject(VERIFIED);
  });

  it.each([
    [500, 'download-failed', 3],
    [403, 'download-failed', 1],
    [404, 'download-missing', 1],
  ])('that answers %i gives %s after %i attempts', async (code, id, attempts) => {
    const site = await TestSite.start();
    site.routes.set(FILE, status(code));
    const { message } = await failureOf(openCache({ mirror: site.url }).fetch(), id);
    expect(message).toContain(`${site.url}${FILE}`);
    expect(site.gets(FILE)).toBe(attempts);
  });

  it('is given up when it stalls', async () => {
    const site = await TestSite.start();
    void holdFile(site);
    const fetching = openCache({ mirror: site.url }, { stallTimeoutMs: 100 }).fetch();
    expect((await failureOf(fetching, 'download-failed')).message).toContain('nothing came from');
  });

  it('is given up when it redirects in a circle', async () => {
    const site = await TestSite.start();
    site.routes.set(FILE, status(302, FILE));
    const { message } = await failureOf(openCache({ mirror: site.url }).fetch(), 'download-failed');
    expect(message).toContain('redirects more than');
  });

  it('is stood in for by the cache only when it cannot be reached', async () => {
    const site = await TestSite.start();
    const { directory, fetch } = openCache({ mirror: site.url });
    await fetch();
    const later = openCache({ mirror: site.url, directory });

    site.routes.delete(FILE);
    await failureOf(later.fetch(), 'download-missing');
    site.routes.set(CHECKSUM, status(403));
    await failureOf(later.fetch(), 'download-failed');
    site.routes.set(CHECKSUM, hangUp);
    expect(await later.fetch()).toMatchObject(VERIFIED);
    await failureOf(openCache({ mirror: site.url }).fetch(), 'download-failed');
  });

  it('does not bring back a file that it had since replaced', async () => {
    const site = await TestSite.start();
    const cache = openCache({ mirror: site.url });
    await cache.fetch();
    site.routes.set(CHECKSUM, sha256Of('rebuilt'));
    await failureOf(cache.fetch(), 'download-corrupt');
    site.routes.set(CHECKSUM, hangUp);
    await failureOf(cache.fetch(), 'download-failed');
  });
});

describe('a mirror on plain http', () => {
  /** The mirror's checksum fits its file, whatever that is. */
  async function sites(content = CONTENT) {
    const [official, mirror] = [await TestSite.start(), await TestSite.start('http')];
    const download = downloadAt(`${official.url}${FILE}`);
    const copy = `/${new URL(official.url).host}${FILE}`;
    mirror.routes.set(copy, content).set(`${copy}.sha256`, sha256Of(content));
    return { official, mirror, download, copy };
  }

  it('gives the file, and the official site its checksum', async () => {
    const { official, mirror, download, copy } = await sites();
    expect(await openCache({ mirror: mirror.url }).fetch(download)).toMatchObject(VERIFIED);
    expect([official, mirror].map(({ requests }) => requests.map(({ url }) => url))).toEqual([
      [CHECKSUM],
      [copy],
    ]);
  });

  it('cannot vouch for a file that was swapped', async () => {
    const { official, mirror, download } = await sites('swapped');
    const { message } = await failureOf(
      openCache({ mirror: mirror.url }).fetch(download),
      'download-corrupt',
    );
    expect(message).toContain(`but ${official.url}${CHECKSUM} says ${sha256Of(CONTENT)}`);
  });

  it('nor when the official site is out of reach, even by what it once told the cache', async () => {
    const { official, mirror, download, copy } = await sites('swapped');
    const { directory, fetch } = openCache({});
    await fetch(downloadAt(`${mirror.url}${copy}`));
    official.routes.set(CHECKSUM, hangUp);
    const fetching = openCache({ mirror: mirror.url, directory }).fetch(download);
    const { message, details } = await failureOf(fetching, 'download-failed');
    expect(message).toContain('the mirror is plain http, so its own checksums are not used');
    expect(details.remedy).toContain('--checksums');
  });

  it('works with checksums from an https mirror, and refuses those from http', async () => {
    const [trusted, mirror] = [await TestSite.start(), await TestSite.start('http')];
    expect(await openCache({ mirror: mirror.url, checksums: trusted.url }).fetch()).toMatchObject(VERIFIED);
    expect([trusted.gets(CHECKSUM), mirror.gets(CHECKSUM), mirror.gets(FILE)]).toEqual([1, 0, 1]);
    expect(() => openCache({ checksums: mirror.url.toUpperCase() })).toThrow(
      '--checksums is a plain http URL',
    );
  });

  it('is not asked for a checksum by a redirect', async () => {
    const [secure, plain] = [await TestSite.start(), await TestSite.start('http')];
    secure.routes.set(CHECKSUM, status(302, `${plain.url}${CHECKSUM}`));
    const { message } = await failureOf(openCache({ mirror: secure.url }).fetch(), 'download-failed');
    expect([message, plain.requests]).toEqual([expect.stringContaining('is not https'), []]);
  });
});

describe("a mirror's credentials", () => {
  it('go to the mirror, and not to where it redirects', async () => {
    const [mirror, elsewhere] = [await TestSite.start(), await TestSite.start()];
    mirror.routes.set(FILE, status(307, `${elsewhere.url}${FILE}`));
    await openCache({ mirror: mirror.url.replace('//', '//ops:p%40ss@') }).fetch();
    expect(mirror.requests[0]?.headers.authorization).toBe(`Basic ${btoa('ops:p@ss')}`);
    expect(elsewhere.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it.each([status(401), status(404), hangUp])('appear in no error (%#)', async (answer) => {
    const site = await TestSite.start();
    site.routes.set(`/files${CHECKSUM}`, answer);
    const mirror = `${site.url.replace('//', '//ops:hunter2@')}/files/?token=hunter2`;
    const { message, details } = await failureOf(openCache({ mirror }).fetch(), expect.any(String));
    expect(message).toContain(`${site.url}/files${CHECKSUM}`);
    expect(JSON.stringify([message, details])).not.toContain('hunter2');
  });

  it.each([
    'ftp://ops:hunter2@m.invalid',
    'https://ops:hunter2#@m.invalid',
    'https://ops:1/hunter2@m.invalid',
  ])('are not quoted from the unusable URL %s', (mirror) => {
    expect(() => openCache({ mirror })).toThrow(
      /^the mirror is neither a folder nor a valid http or https URL$/,
    );
  });
});

describe('a proxy', () => {
  it('is taken from HTTP_PROXY, with or without a scheme, except for hosts in NO_PROXY', async () => {
    const [site, proxy] = [await TestSite.start('http'), await TestSite.start('http')];
    const download = downloadAt(`${site.url}${FILE}`);
    for (const [path, content] of site.routes) proxy.routes.set(`${site.url}${path}`, content);
    vi.stubEnv('HTTP_PROXY', proxy.url.replace('http://', ''));
    await openCache({}).fetch(download);
    expect([proxy.requests.length, site.requests.length]).toEqual([2, 0]);

    vi.stubEnv('NO_PROXY', '127.0.0.1');
    await openCache({}).fetch(download);
    expect([proxy.requests.length, site.requests.length]).toEqual([2, 2]);
  });

  it('is named but not quoted when it is unusable', async () => {
    const site = await TestSite.start();
    vi.stubEnv('HTTPS_PROXY', 'http://ops:hunter2@');
    const { message } = await failureOf(openCache({ mirror: site.url }).fetch(), 'download-failed');
    expect(message).toBe('HTTPS_PROXY is not an http or https URL');
  });
});
