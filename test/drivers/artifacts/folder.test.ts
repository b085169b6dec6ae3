import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CONTENT, failureOf, openCache, PATH, sha256Of, tempFolder } from './fixtures.ts';

function fillMirror(mirror = tempFolder(), content = CONTENT): string {
  mkdirSync(dirname(join(mirror, PATH)), { recursive: true });
  writeFileSync(join(mirror, PATH), content);
  writeFileSync(join(mirror, `${PATH}.sha256`), sha256Of(content));
  return mirror;
}

describe('a mirror folder', () => {
  it('is copied from, so that later changes to it cannot touch a verified file', async () => {
    const mirror = fillMirror();
    const cache = openCache({ mirror });
    const first = await cache.fetch();
    fillMirror(mirror, 'rebuilt');
    const second = await cache.fetch();

    expect([first.sha256, readFileSync(first.path, 'utf8')]).toEqual([sha256Of(CONTENT), CONTENT]);
    expect([second.sha256, readFileSync(second.path, 'utf8')]).toEqual([sha256Of('rebuilt'), 'rebuilt']);
  });

  it('has a corrupt file refused with both hashes, none of it kept, and accepted once fixed', async () => {
    const mirror = fillMirror();
    writeFileSync(join(mirror, PATH), 'cut sh');
    const cache = openCache({ mirror }, { freshMs: 600_000 });

    const { message } = await failureOf(cache.fetch(), 'download-corrupt');
    for (const fact of [join(mirror, PATH), sha256Of('cut sh'), sha256Of(CONTENT)])
      expect(message).toContain(fact);
    for (const folder of ['sha256', 'partial'])
      expect(readdirSync(join(cache.directory, folder))).toEqual([]);

    fillMirror(mirror);
    expect(await cache.fetch()).toMatchObject({ sha256: sha256Of(CONTENT) });
  });

  it.each([PATH, `${PATH}.sha256`])('must hold %s, even when the cache has it', async (path) => {
    const mirror = fillMirror();
    const cache = openCache({ mirror });
    await cache.fetch();
    rmSync(join(mirror, path));
    const { message } = await failureOf(cache.fetch(), 'download-missing');
    expect(message).toBe(`the mirror has no file ${join(mirror, path)}`);
  });

  it('is said not to exist when it does not', async () => {
    const mirror = join(tempFolder(), 'typo');
    const { details } = await failureOf(openCache({ mirror }).fetch(), 'download-missing');
    expect(details.remedy).toContain(`${mirror} does not exist`);
  });

  it('may not hold a huge checksum file', async () => {
    const mirror = fillMirror();
    writeFileSync(join(mirror, `${PATH}.sha256`), sha256Of(CONTENT).padEnd(4 * 2 ** 20));
    expect((await failureOf(openCache({ mirror }).fetch(), 'download-corrupt')).message).toContain('1 MiB');
  });
});

describe('the cache on disk', () => {
  it('replaces a file that was damaged, between processes or within one', async () => {
    const mirror = fillMirror();
    const { directory, fetch } = openCache({ mirror });
    const { path } = await fetch();
    const next = openCache({ mirror, directory });
    for (const damage of ['the new kubeleT', undefined, 'short']) {
      if (damage) writeFileSync(path, damage);
      expect(readFileSync((await next.fetch()).path, 'utf8')).toBe(CONTENT);
    }
  });

  it('can be filled by several processes at once', async () => {
    const content = 'x'.repeat(2 ** 20);
    const options = { mirror: fillMirror(tempFolder(), content), directory: tempFolder() };
    const artifacts = await Promise.all([1, 2, 3, 4].map(() => openCache(options).fetch()));
    for (const { path } of artifacts) expect(sha256Of(readFileSync(path, 'utf8'))).toBe(sha256Of(content));
  });

  it("clears what a killed process left, but not a live one's work", async () => {
    const cache = openCache({ mirror: fillMirror() });
    const partial = join(cache.directory, 'partial');
    mkdirSync(partial);
    for (const name of ['killed', 'live']) writeFileSync(join(partial, name), 'half');
    utimesSync(join(partial, 'killed'), 0, 0);
    await cache.fetch();
    expect(readdirSync(partial)).toEqual(['live']);
  });

  it('names its folder when it cannot be written', async () => {
    const directory = join(tempFolder(), 'a-file');
    writeFileSync(directory, '');
    const { message } = await failureOf(
      openCache({ mirror: fillMirror(), directory }).fetch(),
      'download-failed',
    );
    expect(message).toContain(directory);
  });
});
