// Pastes each command that a halt advises into the real command line, in the very state of that halt.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, afterEach, beforeEach, expect, it, vi } from 'vitest';
import { EXIT } from '../../src/client/exit.ts';
import { buildProgram } from '../../src/client/program.ts';
import { upgradeDocument } from '../../src/client/render/documents.ts';
import { conclusionLines } from '../../src/client/render/status.ts';
import { withUpgrade } from '../../src/client/upgrades/catalogue.ts';
import { describeHold } from '../../src/client/upgrades/send-command.ts';
import { ERROR_KINDS, messageOf } from '../../src/domain/errors.ts';
import { halts, isEnding } from '../../src/domain/rollout/rollout.ts';
import type { Access } from '../../src/domain/spec.ts';
import { STEP_TITLES, type StepKey } from '../../src/domain/visit/step-keys.ts';
import type { Failure } from '../../src/domain/visit/visit.ts';
import { simulatedDrivers } from '../../src/simulator/drivers.ts';
import type { Site } from '../../src/simulator/site.ts';
import { OPERATIONS, planOf } from './halts/plans.ts';
import { remediesWith } from './halts/remedies.ts';
import { serviceFor, type Scene, type Stored } from './halts/service.ts';
import { commandsIn, type Pasted } from './halts/shell.ts';
import { stopsOf, type Stop } from './halts/states.ts';
import { textOf } from './views.ts';

const now = vi.hoisted(() => ({}) as { scene: Scene; site: Site; touched: string[] });

vi.mock('../../src/worker/service.ts', () => ({
  hasTemporalState: () => true,
  connectTemporal: async () => serviceFor(now.scene, now.touched),
}));
vi.mock('../../src/worker/wiring.ts', () => ({
  async connectDrivers(access: Access) {
    // The command itself sets that key, and no flag does.
    if (!isDeepStrictEqual({ ...access, keysStayOnNodes: true }, { ...ACCESS, keysStayOnNodes: true }))
      throw new Error('it would reach the cluster in another way, or another cluster');
    return { open: simulatedDrivers(now.site), server: '', warnings: [], close: async () => undefined };
  },
}));
// These would wait for a person or a worker, or log in to machines.
vi.mock('../../src/client/confirm.ts', () => ({ confirm: async () => false, ask: async () => '' }));
vi.mock('../../src/client/upgrades/follow.ts', () => ({ followAndReport: async () => 0 }));
vi.mock('../../src/client/commands/host-keys.ts', () => ({ run: async () => 0 }));
vi.mock('../../src/worker/long-running/run.ts', () => ({
  async runLongRunningWorker() {
    if (now.scene.embedded) throw new Error('belay worker needs a Temporal service');
  },
}));

const FOLDER = mkdtempSync(join(tmpdir(), "ann's cluster "));
afterAll(() => rmSync(FOLDER, { recursive: true }));

function file(name: string) {
  writeFileSync(join(FOLDER, name), 'x\n');
  return join(FOLDER, name);
}
mkdirSync(join(FOLDER, 'mirror'));

const ACCESS: Required<Omit<Access, 'rke'>> = {
  kubeconfig: file('kubeconfig'),
  context: 'admin@prod',
  inventory: { path: file('hosts.ini'), morePaths: [file('more.ini')], workingFolder: FOLDER },
  sshUser: 'ops',
  sshPort: 2222,
  sshKey: file('key'),
  sshPassphrase: { variable: 'PASSPHRASE' },
  sshConfig: 'none',
  knownHosts: file('known_hosts'),
  sudoPassword: { file: file('password') },
  mirror: join(FOLDER, 'mirror'),
  checksums: join(FOLDER, 'mirror'),
};

const PROGRAM = buildProgram(() => undefined);
const REMEDIES = remediesWith(PROGRAM.commands.map((command) => command.name()));
const STEPS = Object.keys(STEP_TITLES) as StepKey[];
const IDS = ['ours', 'first'];

/** What may have become of a halted upgrade, and what may be around it. */
const SITUATIONS: Record<string, (ours: Stored, scene: Scene) => unknown> = {
  alone: () => undefined,
  'beside another': (ours, scene) => addRival(ours, scene),
  'beside another, with no worker': (ours, scene) => (addRival(ours, scene), (scene.workerAlive = false)),
  'on a service with no worker': (_, scene) => Object.assign(scene, { embedded: false, workerAlive: false }),
  'in a demo that has died': (ours, scene) => ((ours.access = undefined), (scene.workerAlive = false)),
  'resumed with another key': (ours, scene) => {
    [ours.access, scene.resumedWith] = [{ ...ACCESS, sshKey: join(FOLDER, 'lost') }, ACCESS];
  },
  aborting: (ours) => (ours.rollout.aborted = true),
  'aborted, beside another': (ours, scene) => (
    addRival(ours, scene),
    (ours.rollout.aborted = true),
    end(ours)
  ),
  terminated: (ours) => ours.status === 'RUNNING' && (ours.status = 'TERMINATED'),
};

/** Of another cluster, whose nodes have the same names. */
function addRival(ours: Stored, scene: Scene) {
  const plan = { ...ours.plan, cluster: { uid: 'rival', name: 'rival' } };
  scene.upgrades.push({ ...structuredClone(ours), id: 'rival', plan, status: 'RUNNING' });
}

function end(ours: Stored) {
  [ours.rollout.stage, ours.status] = ['ended', 'COMPLETED'];
}

function leaseHolderIn({ upgrades: [{ status, rollout }] }: Scene) {
  if (rollout.lost !== undefined) return 'another';
  return status === 'COMPLETED' ? undefined : 'ours';
}

/** Every step and every kind, and every remedy both on an upgrade that goes on and on one that has lost its cluster. */
function failuresAt({ node }: Stop): Failure[] {
  const remedy = REMEDIES.map((text) => text.replaceAll('NODE', node ?? '').replace(/\bID\b/g, 'ours'));
  const failures = STEPS.map((step, place): Failure => {
    const kind = ERROR_KINDS[place % ERROR_KINDS.length]!;
    return { step, kind, message: 'it went wrong', remedy: remedy[place % remedy.length] };
  });
  const withAll = (['blocked', 'superseded'] as const).map((kind) => ({
    ...failures[0]!,
    kind,
    remedy: remedy.join('; '),
  }));
  return node ? [...withAll, ...failures] : withAll.slice(0, 1);
}

/** Runs the command on a copy of the scene. Returns why it did not work, if it did not, and the rollout after it. */
async function paste({ folder, words }: Pasted, scene: Scene) {
  const holder = leaseHolderIn(scene);
  now.site.lease = holder
    ? { upgradeId: holder, to: '1.34.3', startedBy: 'ann', reserved: [], revision: '1' }
    : undefined;
  const upgrades = scene.upgrades.map((stored) => ({ ...stored, rollout: structuredClone(stored.rollout) }));
  Object.assign(now, { scene: { ...scene, upgrades }, touched: [] });
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(folder ?? process.cwd());

  let status: number | undefined;
  const error = await buildProgram((given) => (status = given))
    .parseAsync(words, { from: 'user' })
    .then(
      () => undefined,
      (thrown) => (thrown.exitCode === 0 ? undefined : messageOf(thrown)),
    );
  cwd.mockRestore();
  const said = now.touched.join('');
  const refusal = status === EXIT.usage || status === EXIT.blocked ? `status ${status}: ${said}` : undefined;
  const trouble =
    error ?? refusal ?? (said.includes('rival') ? `it acts on another upgrade: ${said}` : undefined);
  return { trouble, after: upgrades[0]!.rollout };
}

beforeEach(() => {
  for (const stream of [process.stdout, process.stderr])
    vi.spyOn(stream, 'write').mockImplementation((text) => now.touched.push(String(text)) > 0);
  vi.stubEnv('KUBECONFIG', undefined);
  vi.stubEnv('PASSPHRASE', 'x');
  vi.stubEnv('BELAY_HOME', join(FOLDER, 'home'));
  process.stdin.isTTY = true;
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

it('finds the remedies of the steps in the source', () => {
  for (const command of [
    'doctor --fix',
    'logs NODE',
    'rollback NODE',
    'set max-unavailable',
    'accept-loss',
    'resume',
  ])
    expect(REMEDIES).toContainEqual(expect.stringContaining(`belay ${command}`));
});

it.each(Object.entries(OPERATIONS))(
  'every halt of %s has a way on',
  { timeout: 300_000 },
  async (_, operation) => {
    const { site, plan, spec } = await planOf(operation);
    now.site = site;
    const problems = new Map<string, string>();
    const tried = new Set<string>();
    const stops = stopsOf(plan, spec);
    expect(stops.map(({ node }) => node)).toEqual(expect.arrayContaining(['cp1', 'w1']));

    for (const stop of stops) {
      for (const [situation, arrange] of Object.entries(SITUATIONS)) {
        for (const failure of failuresAt(stop)) {
          const ours: Stored = {
            id: 'ours',
            plan,
            spec,
            rollout: stop.reach(failure),
            access: ACCESS,
            status: 'RUNNING',
          };
          if (ours.rollout.lost !== undefined) end(ours);
          const scene: Scene = { upgrades: [ours], embedded: true, workerAlive: true };
          arrange(ours, scene);
          Object.assign(now, { scene, touched: [] });
          const view = await withUpgrade({ id: 'ours' }, (reader) => reader.read());
          const where = `${stop.title}, ${situation}, ${view.status.state}`;
          const note = (problem: string) => problems.has(problem) || problems.set(problem, where);

          const { nodes } = upgradeDocument(view) as { nodes: { next?: string[]; failure?: Failure }[] };
          const goesOn = view.open && !isEnding(view.rollout) && ours.access !== undefined;
          const shown = textOf(conclusionLines(view, Infinity, 0));
          const inJson = nodes.flatMap(({ next = [], failure: own }) => [...next, own?.remedy]);
          const commands = commandsIn(
            [shown, ...inJson, goesOn && describeHold(view)].join('\n'),
            PROGRAM,
            IDS,
          );

          const isRetry = ({ words }: Pasted) => words[0] === 'retry' && words[1] === stop.node;
          if (goesOn && stop.node && !commands.some(isRetry)) note('no retry is offered');
          const isLeftUndone = view.status.done < view.status.total && ours.access !== undefined;
          if (isLeftUndone && !isEnding(view.rollout) && !/^ +next /m.test(shown))
            note('it has no next line');
          if (isLeftUndone && !view.open && !/ done: .*\n( .*\n)* +next /.test(shown))
            note('its end has no next line');

          for (const command of commands) {
            // What reaches the cluster itself minds only who holds it.
            const isCommand = !command.words.includes('--kubeconfig');
            const key = JSON.stringify([command, isCommand ? where : [leaseHolderIn(scene), view.open]]);
            if (tried.has(key)) continue;
            tried.add(key);
            const { trouble, after } = await paste(command, scene);
            const line = `belay ${command.words.join(' ').replace(/ --kubeconfig .*/, ' ACCESS')}`;
            if (trouble) note(`${line}: ${trouble}`);
            const stillHalts = view.plannedVisits.some(
              ({ node, index }) => node.name === stop.node && halts(after.states[index]),
            );
            if (!trouble && isRetry(command) && stillHalts) note(`${line} does not end the halt`);
          }
        }
      }
    }
    expect(Object.fromEntries(problems)).toEqual({});
  },
);
