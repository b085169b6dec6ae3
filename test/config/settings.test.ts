import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inspect } from 'node:util';

import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';

import { loadAccess, loadSettings, type SettingFlags } from '../../src/config/settings.ts';
import { BelayError } from '../../src/domain/errors.ts';
import { formatDuration } from '../../src/domain/format.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';

const to = '1.34.3';
let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'belay-settings-'));
  vi.stubEnv('KUBECONFIG', undefined);
});
afterEach(() => {
  rmSync(folder, { recursive: true });
  vi.unstubAllEnvs();
});

function write(content: string | Buffer): string {
  const file = join(folder, 'belay.yaml');
  writeFileSync(file, content);
  return file;
}

function refusalOf(flags: SettingFlags): BelayError {
  try {
    loadSettings(flags);
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    expect(error).toMatchObject({ kind: 'bad-input', details: { remedy: expect.stringMatching(/\w/) } });
    return error;
  }
  throw new Error('it was accepted');
}

describe('settings', () => {
  it("take a version of RKE1, one of Docker's by date, and the commands for an image", () => {
    const file = write('image: { command: old, backCommand: undo }');
    expect(loadSettings({ to: '1.24.9-rancher1-1', runtimeVersion: '19.03.15' }).spec).toMatchObject({
      to: '1.24.9',
      rkeVersion: 'v1.24.9-rancher1-1',
      runtime: { version: '19.03.15' },
    });
    expect(loadSettings({ file, imageCommand: 'new "$A"' }).spec.image).toEqual({
      stage: 'new "$A"',
      back: 'undo',
    });
    expect(refusalOf({ to: 'v1.24.9-rancher1' }).message).toContain('no whole version of RKE1');
  });

  it('are the defaults when only a version is given', () => {
    expect(loadSettings({ to: 'v1.34.3' })).toStrictEqual({ spec: { ...DEFAULT_SPEC, to }, access: {} });
  });

  it("come from the file, with paths that start from the file's folder", () => {
    mkdirSync(join(folder, 'mirror'));
    const file = write(`
      version: 1
      to: 1.34.3
      kubeconfig: a.conf:/etc/b.conf
      context: 007
      ssh: { user: ops, port: 2222, key: ~/.ssh/id, knownHosts: hosts }
      mirror: mirror
      maxUnavailable: 5
      drain: { deleteUnmanagedPods: yes }
      kubeadm: { patches: /etc/patches, ignorePreflightErrors: [Swap, Port-6443] }
      deadlines: { drain: 1h30m, guard: 90s }
      runtime: { version: v2.1.4, oci: crun@1.21, ociSha256: ${'A'.repeat(64)} }
      reboot: if-needed
      pollInterval: 250ms
      settle: 1.5 minutes`);
    expect(loadSettings({ file })).toStrictEqual({
      spec: {
        to,
        runtime: {
          source: 'auto',
          version: '2.1.4',
          oci: { name: 'crun', version: '1.21', sha256: 'a'.repeat(64) },
        },
        reboot: 'if-needed',
        maxUnavailable: 5,
        drain: { deleteUnmanagedPods: true },
        kubeadm: { patches: '/etc/patches', ignorePreflightErrors: ['Swap', 'Port-6443'] },
        deadlinesMs: { ...DEFAULT_SPEC.deadlinesMs, drain: 5_400_000, guard: 90_000 },
        pollIntervalMs: 250,
        settleMs: 90_000,
      },
      access: {
        kubeconfig: `${folder}/a.conf:/etc/b.conf`,
        context: '007',
        sshUser: 'ops',
        sshPort: 2222,
        sshKey: join(homedir(), '.ssh/id'),
        knownHosts: join(folder, 'hosts'),
        mirror: join(folder, 'mirror'),
      },
    });
  });

  it('take a flag over the file, key by key', () => {
    const file = write('to: 1.34.1\nmaxUnavailable: 5\nmirror: absent\nssh: { user: ops, port: 22, key: a }');
    const flags = { to, maxUnavailable: '2', sshPort: '2222', sshKey: 'b', mirror: 'https://m.example/k8s/' };
    expect(loadSettings({ file, ...flags })).toMatchObject({
      spec: { to, maxUnavailable: 2 },
      access: { sshUser: 'ops', sshPort: 2222, sshKey: resolve('b'), mirror: 'https://m.example/k8s' },
    });
  });

  it('record KUBECONFIG for a new upgrade, but never over a stored reference', () => {
    vi.stubEnv('KUBECONFIG', 'a::/b');
    expect(loadSettings({ to }).access).toEqual({ kubeconfig: `${resolve('a')}:/b` });
    expect(loadSettings({ to, kubeconfig: '/c' }).access).toEqual({ kubeconfig: '/c' });
    expect(loadAccess({ sshUser: 'ops', context: undefined })).toStrictEqual({ sshUser: 'ops' });
  });

  it('are documented with their defaults', () => {
    const page = readFileSync(new URL('../../docs/reference/configuration.md', import.meta.url), 'utf8');
    for (const [key, ms] of Object.entries(DEFAULT_SPEC.deadlinesMs)) {
      expect(page).toMatch(new RegExp(`\\| \`${key}\` +\\| \`${formatDuration(ms)}\``));
    }
  });
});

describe('a file as people save it', () => {
  const clean = 'to: 1.34.3\nssh:\n  port: 22\n';

  it.each([
    ['a byte order mark', `\ufeff${clean}`],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['UTF-16LE', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
    ['UTF-16 with no mark', Buffer.from(clean, 'utf16le')],
    ['quoted numbers', 'version: "1"\nto: "1.34.3"\nssh:\n  port: "22"\n'],
    ['document markers', `---\n${clean}---\n`],
    [
      'empty sections and keys',
      `${clean}  passphraseEnv:\ndrain:\nkubeadm: {}\ndeadlines: null\nsettle: ~\n`,
    ],
    ['JSON', JSON.stringify({ to, ssh: { port: 22 } }, null, '\t')],
  ])('reads the same with %s', (_, content) => {
    expect(loadSettings({ file: write(content) })).toStrictEqual(loadSettings({ to, sshPort: '22' }));
  });

  it.each(['', '# nothing yet\n', '---\n'])('may be empty (%j)', (content) => {
    expect(loadSettings({ file: write(content), to })).toStrictEqual(loadSettings({ to }));
  });
});

describe('bad input', () => {
  const bomb = Array.from({ length: 9 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`);

  it.each([
    ['via: [1.30]', '1: via: "1.30" has no patch number'],
    ['to: 1.030', '1: to: "1.030" is not a version'],
    ['to: latest', '1: to: "latest" is not a version'],
    ['to: 1.34.3-rc.1', '1: to: "1.34.3-rc.1" is not a version'],
    ['to: 1.034.3', '1: to: "1.034.3" is not a version'],
    ['version: 1.34.3', '1: version: "1.34.3" is no format'],
    ['maxUnavailable: 0', '1: maxUnavailable: "0" is not a whole number from 1 to 1000'],
    ['maxUnavailable: 1001', '1: maxUnavailable: "1001" is not'],
    ['maxUnavailable: 101%', '1: maxUnavailable: "101%" is not'],
    ['maxUnavailable: 1.000', '1: maxUnavailable: "1.000" is not'],
    ['ssh:\n  port: [22]', '2: ssh.port: is not a single value'],
    ['ssh: root', '1: ssh: must hold lines'],
    ['- to', '1: must hold lines'],
    ['drain:\n  deleteUnmanagedPods: maybe', '2: drain.deleteUnmanagedPods: "maybe" is neither'],
    ['kubeadm:\n  patches: patches', '2: kubeadm.patches: "patches" is a path on the nodes'],
    ['kubeadm:\n  ignorePreflightErrors:\n    - Swap\n    - All', '4: kubeadm.ignorePreflightErrors: "all"'],
    ['kubeadm:\n  ignorePreflightErrors: Swap,all', '2: kubeadm.ignorePreflightErrors: "Swap,all" is not'],
    ['deadlines:\n  drain: 15', '2: deadlines.drain: "15" has no unit'],
    ['settle: 0s', '1: settle: "0s" is no time'],
    ['settle: 7d1s', '1: settle: "7d1s" is longer than 7 days'],
    ['mirror: absent', '1: mirror: there is no folder'],
    ['mirror: belay.yaml', '1: mirror: there is no folder'],
    ['constructor: 1', '1: constructor: unknown key'],
    ['__proto__: { to: 1.34.3 }', '1: __proto__: unknown key'],
    ['settle: 1s\nsettle: 2s', '2: "settle" is already set on line 1'],
    ['ssh:\n\tuser: root', '2: is indented with a tab'],
    ['settle: 1s\n---\nsettle: 2s', '2: starts a second YAML document'],
    ['```yaml\nsettle: 1s\n```', '1: is a Markdown fence'],
    ['settle:\u00a01s\ncontext: a', '1: has a no-break space'],
    ['settle: "1s', '1: is not valid YAML'],
    [['k0: &k0 x', ...bomb].join('\n'), '2: has aliases that lead nowhere or expand too far'],
  ])('is refused with its file, line, key and cause (%#)', (content, message) => {
    const file = write(content);
    expect(refusalOf({ file, to }).message).toContain(`${file}:${message}`);
  });

  it.each(['-5m', '1h30', '5 parsecs', 'about 5m', '5m!', '1,5h', '1e3s', '1:30', '5M', '1w'])(
    'includes the duration %s',
    (text) =>
      expect(refusalOf({ to, file: write(`settle: ${text}`) }).message).toContain('is not a duration'),
  );

  it('includes a missing file, a folder, a huge file and a binary one', () => {
    expect(refusalOf({ file: join(folder, 'absent') }).message).toContain('no such file');
    expect(refusalOf({ file: folder }).message).toContain('is a folder');
    expect(refusalOf({ file: write('#'.repeat(1024 * 1024 + 1)) }).message).toContain('larger than 1 MiB');
    expect(refusalOf({ file: write(Buffer.from([0x1f, 0x8b, 8, 0])) }).message).toContain('not UTF-8');
  });

  it('is reported all at once, for flags and file alike', () => {
    const file = write('settle: 5\nssh:\n  prot: 22\n');
    expect(refusalOf({ file, knownHosts: '', maxUnavailable: 'two' }).message.split('\n')).toEqual([
      `${file}:1: settle: "5" has no unit`,
      `${file}:3: ssh.prot: unknown key`,
      '--max-unavailable: "two" is not a whole number from 1 to 1000, or from 1% to 100%',
      '--known-hosts: is empty',
      '--to: no target version is given',
    ]);
  });

  it("names what is wrong with a rollout's pace", () => {
    const file = write('maxUnavailablePer: { zone: 0% }\napproval: { drain: some }');
    const { message } = refusalOf({ to, file, window: ['Sat 22:00-04:00'], limit: ['a b'] });
    expect(message).toMatch(
      /:1: maxUnavailablePer.zone: .*\n.*:2: approval.drain: .*\n--limit: .*\n--window: .* names no time zone$/,
    );
    expect(loadSettings({ to, maxUnavailable: '10 %' }).spec.maxUnavailablePercent).toBe(10);
  });

  it('reports a missing mirror along with the rest', () => {
    expect(refusalOf({ to: '1.x', mirror: join(folder, 'absent') }).message).toMatch(/--to: .*\n--mirror: /);
  });

  it.each([
    ['max_unavailable: 2', 'Did you mean maxUnavailable'],
    ['deadlines: { dran: 1m }', 'Did you mean drain'],
    [
      'ssh: { password: x }',
      'The keys here are user, port, key, passphraseEnv, passphraseFile, config, knownHosts, loginTimeout.',
    ],
  ])('suggests what was meant by %s', (content, remedy) => {
    expect(refusalOf({ to, file: write(content) }).details.remedy).toContain(remedy);
  });

  it('says only that belay is too old when the format is newer', () => {
    const file = write('version: 2\nwindows: []');
    expect(refusalOf({ file }).message).toBe(
      `${file}:1: version: format 2 is newer than this belay, which reads format 1`,
    );
  });

  it.each([
    'mirror: https://jo:hunter2@m.example',
    'mirror: https://hunter2@m.example',
    'mirror: https://m.example/?token=hunter2',
    'mirror: https://jo:hunter2/x@m.example',
    'mirror: ftp://jo:hunter2@m.example',
    'mirror: jo:hunter2@m.example',
    'ssh: { user: "jo:hunter2" }',
    'ssh: { password: hunter2 }',
    'ssh:\n  key: |\n    hunter2\n    hunter2',
  ])('refuses a secret without repeating it (%#)', (content) => {
    expect(inspect(refusalOf({ to, file: write(content) }))).not.toContain('hunter2');
  });
});
