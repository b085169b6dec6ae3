import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadMirrorSettings, loadSettings, type SettingFlags } from '../../src/config/settings.ts';
import { nextOpening } from '../../src/domain/rollout/windows.ts';
import { written } from './inventory/support.ts';

const to = '1.34.3';
const SHA = 'a'.repeat(64);

const specOf = (yaml: string, flags: SettingFlags = {}) =>
  loadSettings({ to, file: written(yaml), ...flags }).spec;

function refusalOf(yaml: string, flags?: SettingFlags) {
  try {
    specOf(yaml, flags);
  } catch (error) {
    expect(error.kind).toBe('bad-input');
    return error;
  }
  throw new Error('it was accepted');
}

describe('a YAML tag', () => {
  it.each([
    ['gates:\n  - command: ! pgrep backup', 2],
    ['hooks:\n  beforeDrain:\n    onNode: !pgrep backup', 3],
    ['soak: 1m\nlimit: !db pool=blue', 2],
    ['limit: !db', 1],
    ['limit: [workers, !db ]', 1],
    ['limit:\n  - workers\n  - !db', 3],
    ['limit: !db\n  - workers', 1],
    ['limit: !!str workers', 1],
    ['limit: !<db> workers', 1],
    ['soak: !!null', 1],
    ['ssh: !vault\n  user: a', 1],
    ['gates:\n  - command: ! |\n      pgrep backup', 2],
    ['! limit: workers', 1],
    ['--- !belay\nlimit: workers', 1],
    ['--- !!null', 1],
  ])('is refused with its line: %j', (yaml, line) => {
    const { message, details } = refusalOf(yaml);
    expect(message).toContain(`hosts:${line}: has a ! that YAML takes for a tag`);
    expect(details.remedy).toContain('quotes');
  });

  it.each(['limit: !db,workers', 'gates:\n  - command: ! grep "a: b" log', 'gates:\n  - command: !! a'])(
    'that is no valid YAML gets the advice to quote it too: %j',
    (yaml) => expect(refusalOf(yaml).details.remedy).toMatch(/needs quotes|in quotes/),
  );

  it('is text in quotes, in a block and inside a value', () => {
    const { limit, gates } = specOf(
      `limit: ['!db', "!w1"]\ngates:\n  - command: "! a"\n  - command: |\n      ! b\n  - command: test ! -e c`,
    );
    expect(limit).toEqual(['!db', '!w1']);
    expect(gates).toMatchObject([{ script: '! a' }, { script: '! b' }, { script: 'test ! -e c' }]);
  });
});

describe('what YAML would drop or join', () => {
  it.each([
    ['limit: &db workers', ':1: has an & that YAML takes for an anchor'],
    ['gates:\n  - command: grep -q "a #b" log', ':2: gates.command: is cut off at a #'],
    ["image:\n  command: sed -i 's/ #x//' f", ':2: image.command: is cut off at a #'],
    ['gates:\n  - command:\n      true\n      test -e open', ':3: gates.command: has several lines'],
    ['hooks:\n  beforeDrain:\n    onNode: sync\n      stop db', ':3: hooks.beforeDrain.onNode: has several'],
    ['gates:\n  - query: up{a="x #y"}', ':2: gates.query: is cut off at a #'],
    ['gates:\n  - command: "a\n    folder: b"', ':2: is not valid YAML: a quote is still open'],
    ["context: 'a\nsoak: 1m # the users'", ':1: is not valid YAML: a quote is still open'],
    ['<<: { context: }', ':1: context: has no value'],
    ['<<: { limit: a }\n<<: { limit: b }', ':2: "<<" is already set on line 1'],
    ['&k soak: 1m\n*k : 2m', ':2: has a key that is not a plain word'],
    ['gates:\n  - command: [ -e open ]', ':2: gates.command: is not a single value'],
  ])('is refused: %j', (yaml, message) => expect(refusalOf(yaml).message).toContain(message));

  it('does not include a comment, an anchor in use, a line that a program has wrapped, or lines that > joins', () => {
    const long = `curl -fsS ${'--header a:b '.repeat(20)}"$URL"`;
    expect(specOf(stringify({ gates: [{ command: long }] })).gates).toMatchObject([{ script: long }]);
    expect(specOf('gates:\n  - command: >\n      curl\n      -f').gates).toMatchObject([
      { script: 'curl -f' },
    ]);
    expect(specOf('gates:\n  - command:\n      sync\n').gates).toMatchObject([{ script: 'sync' }]);
    expect(specOf(`gates:\n  - command: echo "a" # it's fine`).gates).toMatchObject([{ script: 'echo "a"' }]);
    expect(specOf('soak: &t 1m\nsettle: *t')).toMatchObject({ soakMs: 60_000, settleMs: 60_000 });
    const merged = 'gates:\n  - &g { command: a, folder: /f }\n  - { <<: *g, command: b }';
    expect(specOf(merged).gates?.[1]).toEqual({ kind: 'command', script: 'b', folder: '/f' });
  });

  it.each(['', '%YAML 1.1\n---\n'])('does not include the last digit of a version (%j)', (head) => {
    expect(specOf(`${head}to: 1.30\nlimit: [010, no]`, { to: undefined })).toMatchObject({
      to: '1.30',
      limit: ['010', 'no'],
    });
  });
});

describe('an empty selection', () => {
  const EMPTY = ['[]', '', '~', 'null', '""', '[""]', '# w1', '\n  -'];

  it.each(['limit', 'windows', 'inventory'].flatMap((key) => EMPTY.map((value) => [key, value])))(
    'is refused: %s: %j',
    (key, value) => expect(refusalOf(`${key}: ${value}`).message).toMatch(new RegExp(`:[12]: ${key}: `)),
  );

  it.each([[[]], [['', '']], [['w1', '']]])('is refused from --limit: %j', (limit) => {
    expect(refusalOf('', { limit }).message).toContain('--limit: is empty');
  });

  it.each([
    ['context:', 'context'],
    ['kubeconfig: # set by CI', 'kubeconfig'],
    ['approval:\n  drain:', 'approval.drain'],
    ['maxUnavailablePer: { rack: }', 'maxUnavailablePer.rack'],
    ['runtime:\n  sha256:', 'runtime.sha256'],
    ['context: null', 'context'],
    ['mirror: ~', 'mirror'],
    ['soak: NULL', 'soak'],
    ['approval: { drain: null }', 'approval.drain'],
    ['approval: { drain }', 'approval.drain'],
    ['hooks:\n  beforeDrain: { onWorker: a, folder: ~ }', 'hooks.beforeDrain.folder'],
    ['gates:\n  - http: https://health.invalid\n    tokenEnv:', 'gates.tokenEnv'],
    ['ssh:\n  user:', 'ssh.user'],
    ['runtime: { version: null }', 'runtime.version'],
  ])('is refused where the default would take less care: %j', (yaml, key) => {
    expect(refusalOf(yaml).message).toContain(`${key}: has no value`);
  });

  it('means none for gates, hooks and overrides', () => {
    expect(specOf('gates: []\nnotify:\nignore:\npoolOrder: []')).toEqual(specOf(''));
    expect(specOf('hooks: { beforeDrain: [] }').hooks).toEqual({ beforeDrain: [] });
  });

  it.each([
    'ssh',
    'sudo',
    'drain',
    'deadlines',
    'kubeadm',
    'runtime',
    'etcd',
    'image',
    'notify',
    'gates',
    'hooks',
    'approval',
    'maxUnavailablePer',
  ])('may be left where all of %s is commented out', (key) =>
    expect(specOf(`${key}:\n  # a: b\n`)).toEqual(specOf('')),
  );
});

describe("a window's time zone", () => {
  const inZone = (zone: string) => ({ window: [`Sat 22:00-04:00 ${zone}`] });

  it.each(['BST', 'IST', 'CST', 'EST', 'CET', 'GMT', 'EST5EDT', 'Etc/GMT+1', 'Singapore', '+01:00'])(
    'may not be %s',
    (zone) => expect(refusalOf('', inZone(zone)).message).toMatch(/^--window: .* time zone/),
  );

  it.each(['UTC', 'utc', 'Etc/UTC', 'Europe/London', 'US/Eastern', 'America/Argentina/Buenos_Aires'])(
    'may be %s',
    (zone) => expect(specOf('', inZone(zone)).windows).toEqual(inZone(zone).window),
  );

  it('still opens for an upgrade that began with an abbreviation', () => {
    const opening = nextOpening(['Sat 22:00-04:00 CET'], Date.UTC(2026, 0, 5), 1);
    expect(opening?.opensAtMs).toBe(Date.UTC(2026, 0, 10, 21));
  });
});

describe("a gate's URL", () => {
  const SECRET_NAMES = [
    'api_key',
    'apiKey',
    'token',
    'access_token',
    'password',
    'sig',
    'X-Amz-Signature',
    'code',
    'apikey',
    'APIKey',
    'accesstoken',
    'db.pass',
  ];

  it.each([
    ...SECRET_NAMES.map((name) => `?verbose&${name}=hunter2`),
    '?a=1;%74oken=hunter2',
    '?code=hunter2hunter2hunter2',
    '?hunter2hunter2hunter2',
    '?code=Xy_Zk-AbCdEfGhIjKl_MnOpQrStUvWx==',
    '?c=Xy_Zk-AbCdEfGhIjKl_MnOpQrStUvWx==',
    '?c=a1b2c3d4-e5f6g7h8_i9j0',
    '?hunter2=3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b5c',
    '#hunter2',
  ])('may hold no secret: %s', (end) => {
    const error = refusalOf(`gates:\n  - http: https://health.invalid/${end}`);
    expect(error.message).toContain(':2: gates.http: has ');
    expect(inspect(error)).not.toContain('hunter2');
  });

  it.each([
    '?verbose',
    '?exclude=etcd&exclude=poststarthook',
    '?passing=true&dc=eu-west-1',
    '?keyspace=shop',
    '?author=ops',
    '?bypass_cache=1',
    '?signal=up&status_code=200',
    '?alert=KubeDeploymentReplicasMismatch',
    '?cluster=k8s-prod-eu-west-1a_blue',
  ])('may have the query %s', (query) => {
    const url = `https://health.invalid/${query}`;
    expect(specOf(`gates:\n  - http: ${url}`).gates).toMatchObject([{ url }]);
  });
});

it.each([
  ['poolOrder: ["!db"]', {}, ':1: poolOrder: "!db" begins with !'],
  ['ssh: { knownHosts: $HOME/known }', {}, ':1: ssh.knownHosts: begins with a variable'],
  ['kubeconfig: a:~ops/config', {}, ':1: kubeconfig: begins with a variable or ~USER'],
  [`runtime: { oci: crun, ociSha256: ${SHA} }`, {}, ':1: runtime.ociSha256: is the checksum of a release'],
  ['', { ociSha256: SHA }, '--oci-sha256: is the checksum of a release that is not named'],
  ['', { imageBackCommand: 'undo' }, '--image-back-command: needs --image-command'],
  ['', { via: ['1.33.1', '1.33.4'] }, '--via: names two releases of one minor'],
])('refuses a value that would have no effect, or another: %j %j', (yaml, flags, message) => {
  expect(refusalOf(yaml, flags).message).toContain(message);
});

it('fills no mirror in a folder named after a variable', () => {
  expect(() => loadMirrorSettings({ to, file: written('mirror: $HOME/mirror') })).toThrow('does not expand');
});
