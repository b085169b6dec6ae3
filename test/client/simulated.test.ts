/** Commands as far as their plan, against the simulator. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { buildProgram } from '../../src/client/program.ts';
import { launch } from '../../src/client/upgrades/launch.ts';
import { readSources } from '../../src/config/sources.ts';
import { notInEffect } from '../../src/config/unused.ts';
import { stepOf } from '../../src/domain/plan/node-plan.ts';
import { upgradeIdFor } from '../../src/domain/rollout/workflow.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { simulatedDrivers } from '../../src/simulator/drivers.ts';
import { Site } from '../../src/simulator/site.ts';
import { connectDrivers } from '../../src/worker/wiring.ts';
import { written } from '../config/inventory/support.ts';

vi.mock('../../src/worker/wiring.ts');
vi.mock('../../src/client/upgrades/temporal.ts', () => ({ withTemporal: (use) => use() }));
vi.mock('../../src/client/upgrades/launch.ts', () => ({
  requireConfirmer: () => undefined,
  rivalFindings: async () => [],
  launch: vi.fn(async () => 0),
}));

vi.mock('../../src/client/upgrades/attach.ts', () => ({ attachToPlan: async () => undefined }));

const TO = ['--to', '1.34.3'];

function cluster(version = '1.33.4') {
  const runtime = { name: 'containerd', version: '1.7.24' } as const;
  const site = new Site({ controlPlanes: 1, workers: 2, version, runtime, beatMs: 0 });
  const open = simulatedDrivers(site);
  vi.mocked(connectDrivers).mockResolvedValue({
    open,
    server: 'api',
    warnings: [],
    close: async () => {},
  } as never);
  let settings = written('');
  const plan = join(dirname(settings), 'plan.json');

  async function belay(yaml: string, ...words: string[]) {
    writeFileSync(settings, yaml);
    vi.mocked(launch).mockClear();
    let [status, said] = [-1, ''];
    const spies = [process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, 'write').mockImplementation((text) => Boolean((said += text))),
    );
    onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
    await buildProgram((code) => (status = code)).parseAsync([...words, '-f', settings], { from: 'user' });
    const state = vi.mocked(launch).mock.lastCall?.[1];
    return { status, said, started: state?.report.plan, spec: state?.spec };
  }

  return {
    site,
    belay,
    /** Puts belay.yaml in another folder, and returns that. */
    move() {
      const folder = join(dirname(settings), 'elsewhere');
      mkdirSync(folder);
      settings = join(folder, 'belay.yaml');
      return folder;
    },
    save: (yaml: string, ...flags: string[]) => belay(yaml, 'plan', ...TO, ...flags, '--out', plan),
    runSaved: (yaml: string) => belay(yaml, 'upgrade', '--plan', plan, '--yes'),
    /** Leaves of the saved plan what release 0.1.0 wrote. */
    asReleased() {
      const saved = JSON.parse(readFileSync(plan, 'utf8'));
      const stock = { ...saved.cluster, name: 'kubernetes' };
      writeFileSync(plan, JSON.stringify({ ...saved, fileDigests: undefined, cluster: stock }));
    },
  };
}

it("starts a saved plan under belay.yaml's name, which begins its id and is kept for a restore", async () => {
  const { save, runSaved } = cluster();
  expect((await save('name: Prod EU')).said).toMatch(/^Prod EU {2}1\.33\.4/m);
  const { started } = await runSaved('');
  expect(upgradeIdFor(started, new Date(0), 'x')).toBe('prod-eu-1.34.3-19700101-x');
  expect(
    started.nodePlans.flatMap((nodePlan) => stepOf(nodePlan, 'snapshot-etcd')?.cluster.name ?? []),
  ).toEqual(['Prod EU']);
});

it('tells nothing to do from changes from blockers, if asked', async () => {
  const statusOf = async (version: string, ...flags: string[]) =>
    (await cluster(version).belay('', 'plan', ...TO, ...flags)).status;
  const detailed = [];
  for (const version of ['1.34.3', '1.33.4', '1.35.0'])
    detailed.push(await statusOf(version, '--detailed-exitcode'));
  expect([detailed, await statusOf('1.33.4')]).toEqual([[0, 5, 3], 0]);
});

it("refuses a webhook's unset variable before it asks", async () => {
  const asked = cluster().belay('notify: [{ urlEnv: UNSET_WEBHOOK }]', 'upgrade', ...TO, '--yes');
  await expect(asked).rejects.toThrow('notify.urlEnv: the variable is not set');
  expect(launch).not.toHaveBeenCalled();
});

it('takes a saved plan for done only if no node needs anything', async () => {
  const { site, save, runSaved } = cluster();
  await save('');
  const upgrade = (name: string) => site.machine(name).startKubelet('1.34.3', true);
  site.machine('cp1').controlPlaneVersion = site.kubeadmVersion = '1.34.3';
  for (const name of ['cp1', 'w1']) upgrade(name);
  expect(await runSaved('')).toMatchObject({ status: 3, started: undefined });
  upgrade('w2');
  expect(await runSaved('')).toMatchObject({ status: 0, started: undefined });
});

it.each([
  [['certs', '--context', 'prod', 'renew'], '--context must come after renew'],
  [['pause', '--reason', 'x'.repeat(251)], 'at most 250 characters'],
])('refuses %j', async (words, cause) => {
  await expect(cluster().belay('', ...words)).rejects.toThrow(cause);
});

it('finds no drift in a plan that was saved under a stock name', async () => {
  const { save, asReleased, runSaved } = cluster();
  await save('');
  asReleased();
  expect((await runSaved('')).started?.cluster.name).toBe('demo');
  expect((await runSaved('name: prod')).started?.cluster.name).toBe('prod');
});

it('refuses with --plan a setting that belay.yaml has gained since', async () => {
  const { save, asReleased, runSaved } = cluster();
  const yaml = 'maxUnavailable: 50%\nsoak: 1m\ngates: { command: "true" }\n';
  await save(yaml, '--soak', '2m');
  expect(await runSaved(yaml)).toMatchObject({ status: 0, said: expect.not.stringContaining('saved plan') });

  const cause = ':4: limit: the saved plan was made without this value';
  await expect(runSaved(`${yaml}limit: w1`)).rejects.toThrow(cause);
  await expect(runSaved(yaml.replace('50%', '10%'))).rejects.toThrow(':1: maxUnavailable: the saved plan');
  asReleased();
  expect(await runSaved(`${yaml}limit: w1`)).toMatchObject({
    status: 0,
    said: expect.stringContaining(cause),
  });
});

it.each([false, true])('runs a saved plan where belay.yaml lies now (saved by 0.1.0: %s)', async (isOld) => {
  const { save, asReleased, move, runSaved } = cluster();
  const yaml = `hooks: { afterUpgrade: { onWorker: ./check.sh } }
gates: [{ command: ./gate.sh }, { http: "https://health.invalid/", tokenFile: token }]
notify: { urlFile: url }`;
  await save(yaml);
  if (isOld) asReleased();
  const folder = move();
  writeFileSync(join(folder, 'token'), 'token');
  writeFileSync(join(folder, 'url'), 'https://hooks.invalid/');
  expect(await runSaved(yaml)).toMatchObject({
    said: expect.not.stringContaining('saved plan'),
    spec: {
      hooks: { afterUpgrade: [{ script: './check.sh', folder }] },
      gates: [{ folder }, { token: { file: join(folder, 'token') } }],
      notify: [{ url: { file: join(folder, 'url') } }],
    },
  });
});

it.each(['{ command: ./other.sh }', '{ command: ./gate.sh, folder: .. }'])(
  'refuses with --plan a gate that has become %s',
  async (gate) => {
    const { save, move, runSaved } = cluster();
    await save('gates: { command: ./gate.sh, folder: sub }');
    move();
    await expect(runSaved(`gates: ${gate}`)).rejects.toThrow(':1: gates: the saved plan was made without');
  },
);

it.each([
  ['hooks.afterUpgrade', 'hooks: { afterUpgrade: { onWorker: ./check.sh, folder: absent } }'],
  ['gates', 'gates: { command: ./gate.sh, folder: absent }'],
])('starts no upgrade on the embedded server without the folder of %s', async (key, yaml) => {
  const { belay } = cluster();
  await expect(belay(yaml, 'upgrade', ...TO, '--yes')).rejects.toThrow(`${key}: there is no folder /`);
  expect(launch).not.toHaveBeenCalled();

  vi.stubEnv('TEMPORAL_ADDRESS', 'temporal.invalid:7233');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await belay(yaml, 'upgrade', ...TO, '--yes')).started).toBeDefined();
});

it('refuses --reboot always on a cluster at the target, and only warns when belay.yaml is run again', async () => {
  const { belay } = cluster('1.34.3');
  const said = expect.stringContaining('--reboot always has no effect on cp1, w1');
  expect(await belay('', 'upgrade', ...TO, '--yes', '--reboot', 'always')).toMatchObject({ status: 3, said });
  expect(await belay('reboot: always', 'upgrade', ...TO, '--yes')).toMatchObject({ status: 0, said });
});

it('finds what belay.yaml has gained since an upgrade began', () => {
  const file = written('to: 1.34.3\nssh: { user: ops }\ndeadlines:\n  gate: 15m\n  drain: 1h');
  const problems = notInEffect(readSources({ file }), { ...DEFAULT_SPEC, to: '1.34.3' });
  expect(problems.map(({ where }) => where)).toEqual([`${file}:5: deadlines.drain`]);
});

it('advises the command of the open operation, not an upgrade, for a setting that it has not got', () => {
  const spec = { ...DEFAULT_SPEC, maintenance: { kind: 'renewal' } } as const;
  const [problem] = notInEffect(readSources({ file: written('soak: 5m') }), spec);
  expect(problem.remedy).toContain('belay certs renew --take-over');
});
