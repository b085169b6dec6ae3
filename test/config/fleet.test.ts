import { dirname, join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { stringify } from 'yaml';
import { readFleet, without } from '../../src/config/fleet.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { VARIANTS, written } from './inventory/support.ts';

afterEach(() => void vi.unstubAllEnvs());

const CLUSTERS = {
  'a.yaml': 'kubeconfig: a.conf\nsudo: {passwordEnv: SUDO_A}\n',
  'eu/belay.yaml': 'inventory: hosts\ndrain: {gracePeriod: 5s}\nwindows: Sun 01:00-02:00 UTC\n',
  'c.yaml': 'name: us\ncontext: us\nto: 1.34.1\n',
};
const FLEET = {
  name: 'shop',
  defaults: { to: '1.34.3', drain: { skipForPatch: true }, ssh: { key: 'key', passphraseEnv: 'PHRASE' } },
  stages: [
    { name: 'a', clusters: ['a.yaml'], soak: '2d' },
    {
      name: 'prod',
      clusters: ['eu/belay.yaml', 'c.yaml'],
      width: 2,
      approval: true,
      windows: 'Sat 01:00-02:00 UTC',
    },
  ],
};

const fileOf = (fleet: object | string, more = {}) =>
  written(
    { ...CLUSTERS, ...more, 'fleet.yaml': typeof fleet === 'string' ? fleet : stringify(fleet) },
    'fleet.yaml',
  );
const settingsIn = (path: string, flags = {}) =>
  readFleet(path, flags).clusters.map(({ sources }) => loadSettings({}, 'upgrade', sources));

it("gives each cluster the defaults, then its stage's windows, then its own file, then the flags", () => {
  const path = fileOf(FLEET);
  expect(settingsIn(path)).toMatchObject([
    { spec: { name: 'a', to: '1.34.3' }, access: { sshKey: join(dirname(path), 'key') } },
    {
      spec: {
        name: 'eu',
        drain: { skipForPatch: true, gracePeriodMs: 5000 },
        windows: ['Sun 01:00-02:00 UTC'],
      },
    },
    { spec: { name: 'us', to: '1.34.1', windows: ['Sat 01:00-02:00 UTC'] } },
  ]);
  expect(settingsIn(path, { to: '1.34.2' }).map(({ spec }) => spec.to)).toEqual([
    '1.34.2',
    '1.34.2',
    '1.34.2',
  ]);
  expect(readFleet(path)).toMatchObject({
    secretVariables: ['PHRASE', 'SUDO_A'],
    stages: [
      { width: 1, soakMs: 172_800_000 },
      { width: 2, approval: true },
    ],
  });
});

it('uses KUBECONFIG only for a cluster that names its context', () => {
  vi.stubEnv('KUBECONFIG', '/shared.conf');
  const path = fileOf(FLEET);
  expect(settingsIn(path).map(({ access }) => access.kubeconfig)).toEqual([
    join(dirname(path), 'a.conf'),
    undefined,
    '/shared.conf',
  ]);
});

it('leaves out clusters and stages, and still withholds their secrets', () => {
  const fleet = readFleet(fileOf(FLEET));
  expect(without(['a', 'us'], fleet)).toMatchObject({
    clusters: [{ name: 'eu' }],
    secretVariables: ['PHRASE', 'SUDO_A'],
  });
  expect(without(['prod'], fleet).clusters).toMatchObject([{ name: 'a' }]);
  expect(() => without(['porod'], fleet)).toThrow('nothing is named "porod"');
});

const { 'indented with tabs': withTabs, ...VALID } = VARIANTS;

it.each(Object.entries(VALID))('reads a file %s', (_, vary) => {
  expect(readFleet(fileOf(vary(stringify(FLEET)))).clusters.map(({ name }) => name)).toEqual([
    'a',
    'eu',
    'us',
  ]);
});

const staged = (...stages: object[]) => ({ name: 'shop', stages });

it.each([
  [withTabs(stringify(FLEET)), {}, 'fleet.yaml:3: is indented with a tab'],
  ['', {}, 'needs a name and stages'],
  [staged(), {}, 'stages: is empty'],
  [staged({ name: 's' }), {}, 'needs a name and clusters'],
  [staged({ name: 's', clusters: [] }), {}, 'stages.clusters: is empty'],
  [staged({ name: 's', clusters: 'a.yaml', aproval: true }), {}, /fleet.yaml:5: stages.aproval: unknown key/],
  [staged({ name: 's', clusters: 'a.yaml', width: 0 }), {}, 'is not a whole number from 1 to 50'],
  [staged({ name: '`s`', clusters: 'a.yaml' }), {}, 'cannot be a name in a fleet'],
  [staged({ name: 's', clusters: 'none.yaml' }), {}, /fleet.yaml:4: stages.clusters: .*none.yaml/],
  [staged({ name: 's', clusters: ['a.yaml', 'a.yaml'] }), {}, 'there is another cluster named a'],
  [staged({ name: 'a', clusters: ['a.yaml', 'c.yaml'] }), {}, 'a names something else too'],
  [staged({ name: 'a', clusters: 'a.yaml', approval: true }), {}, 'a names something else too'],
  [staged({ name: 's', clusters: Array(501).fill('a.yaml') }), {}, 'more than 500 clusters'],
  [FLEET, { 'a.yaml': 'to: 1.34.3' }, 'a.yaml: does not say how its cluster is reached'],
  [FLEET, { 'a.yaml': 'name: my a\ncontext: a' }, '"my a" cannot be a name in a fleet'],
  [FLEET, { 'a.yaml': 'context: a\nsoak: 5' }, 'a.yaml:2: soak: "5" has no unit'],
  [{ ...FLEET, defaults: { context: 'a' } }, {}, 'defaults.context: cannot be the same for all clusters'],
  [{ ...FLEET, defaults: { too: '1.34' } }, {}, 'fleet.yaml:3: defaults.too: unknown key'],
  [{ ...FLEET, version: 2 }, {}, 'format 2 is newer than this belay'],
])('refuses bad file %#', (fleet, more, cause) => {
  expect(() => readFleet(fileOf(fleet, more))).toThrow(cause);
});
