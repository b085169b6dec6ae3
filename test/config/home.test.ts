import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { belayHome, homePath } from '../../src/config/home.ts';

const NOBODY = 65534;
const isRoot = process.geteuid!() === 0;

function folderWith(mode: number, files: Record<string, string> = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'belay-home-'));
  const home = join(scratch, 'state');
  mkdirSync(home);
  chmodSync(home, mode);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(home, name), content);
  vi.stubEnv('BELAY_HOME', home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(scratch, { recursive: true });
  });
  return home;
}

const modeOf = (path: string) => (statSync(path).mode & 0o7777).toString(8);

describe('the state folder', () => {
  it.each([0o755, 0o775, 0o777])(
    'is closed to others at the first write, if mkdir left it open (%i)',
    (mode) => {
      const home = folderWith(mode);
      belayHome();
      expect(modeOf(home)).toBe(mode.toString(8));
      homePath();
      expect(modeOf(home)).toBe('700');
    },
  );

  it('is closed to others before it is read, if an earlier belay left it open', () => {
    const home = folderWith(0o775, { format: '1\n', 'server.json': '{}' });
    belayHome();
    expect(modeOf(home)).toBe('700');
  });

  it('stays readable if it has other uses, and is writable by its owner alone', () => {
    const home = folderWith(0o775, { 'index.html': '' });
    homePath();
    expect(modeOf(home)).toBe('755');
  });

  it('is below HOME where BELAY_HOME begins with a ~ that no shell has expanded', () => {
    const home = folderWith(0o700);
    vi.stubEnv('HOME', home);
    vi.stubEnv('BELAY_HOME', '~/belay');
    expect(belayHome()).toBe(join(home, 'belay'));
  });

  it('is refused and left as it is if it is shared, as /tmp is', () => {
    const home = folderWith(0o1777);
    expect(() => homePath()).toThrow(
      expect.objectContaining({
        message: `other accounts can write to the state folder ${home}`,
        details: { remedy: expect.stringContaining(`chmod 700 ${home}`) },
      }),
    );
    expect([modeOf(home), readdirSync(home)]).toEqual(['1777', []]);
  });

  it.runIf(isRoot)("is refused if it is another account's, even for root", () => {
    const home = folderWith(0o700);
    chownSync(home, NOBODY, NOBODY);
    for (const use of [belayHome, homePath])
      expect(() => use()).toThrow(`the state folder ${home} belongs to another account (uid ${NOBODY})`);
    expect(readdirSync(home)).toEqual([]);
  });

  it.runIf(isRoot)('is refused if another account wrote to it while it was open', () => {
    const home = folderWith(0o777, { 'server.json': '{}' });
    chownSync(join(home, 'server.json'), NOBODY, NOBODY);
    expect(() => homePath()).toThrow(`${home}/server.json in the state folder belongs to another account`);
    expect(existsSync(join(home, 'format'))).toBe(false);
  });
});
