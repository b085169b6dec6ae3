import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { kubernetesDownload, runtimeDownload, type Download } from '../../src/domain/artifacts/downloads.ts';
import { PROGRAMS } from '../../src/domain/facts/programs.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { ArtifactCache } from '../../src/drivers/artifacts/cache.ts';
import { fillMirror } from '../../src/worker/mirror.ts';
import { TestSite } from '../drivers/artifacts/fixtures.ts';

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  vi.stubEnv('BELAY_HOME', join(folder, 'home'));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  return folder;
}

async function fetchFrom(published: Download[], runtime: string, spec: object) {
  const folder = scratch();
  const [source, mirror] = [join(folder, 'source'), join(folder, 'mirror')];
  const content = '#!/bin/sh\necho registry.example/pause:1\n';
  for (const { url, checksumUrl } of published) {
    const [file, checksum] = [url, checksumUrl].map((each) => each.replace('https:/', source));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    writeFileSync(checksum, createHash('sha256').update(content).digest('hex'));
  }
  const request = { source, mirror, runtime, arches: ['amd64'], spec: { ...DEFAULT_SPEC, ...spec } };
  const { files } = await fillMirror({ ...request, onProgress() {} });
  return { mirror, names: files.map(({ path }) => basename(path)).filter((name) => name.endsWith('.gz')) };
}

it("fetch takes CRI-O's newest release, and names it in a marker", async () => {
  const published = [
    ...PROGRAMS.map((program) => kubernetesDownload(program, '1.34.3', 'amd64')),
    ...['1.34.0', '1.34.2', '1.34.10', '1.35.0'].map((version) =>
      runtimeDownload('cri-o', version, 'amd64', {}),
    ),
  ];
  const { mirror, names } = await fetchFrom(published, 'cri-o', { to: '1.34.3' });
  expect(names).toEqual(['cri-o.amd64.v1.34.10.tar.gz']);
  expect(readFileSync(join(mirror, 'storage.googleapis.com/cri-o/latest-1.34.txt'), 'utf8')).toBe('v1.34.10');
});

it("a web server names CRI-O's newest release in its marker", async () => {
  const site = await TestSite.start('http');
  site.routes.set('/storage.googleapis.com/cri-o/latest-1.34.txt', 'v1.34.4\n');
  const folder = scratch();
  const cache = new ArtifactCache({ directory: folder, mirror: site.url, checksums: folder });
  onTestFinished(() => cache.close());
  expect(await cache.artifacts(new AbortController().signal).newestPatch('1.34', 'cri-o')).toBe('1.34.4');
});

it("fetch takes containerd's static archive too, where the source has it", async () => {
  const [usual, isStatic] = [{}, { static: true }].map((options) =>
    runtimeDownload('containerd', '2.3.2', 'amd64', options),
  );
  const spec = { runtime: { version: '2.3.2' } };
  const names = ['containerd-2.3.2-linux-amd64.tar.gz', 'containerd-static-2.3.2-linux-amd64.tar.gz'];
  expect((await fetchFrom([usual, isStatic], 'containerd', spec)).names).toEqual(names);
  expect((await fetchFrom([usual], 'containerd', spec)).names).toEqual(names.slice(0, 1));
});
