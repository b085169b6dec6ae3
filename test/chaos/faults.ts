// What goes wrong in a trial, and when.
import { randomFrom } from '../domain/rollout/virtual-clock.ts';

/** Each with its weight. Those that cost every other trial its server or worker are rare. */
const KINDS = {
  'worker killed': 2,
  'worker frozen': 2,
  'server killed': 1,
  'answer lost': 8,
  'result lost': 5,
  'link cut': 6,
  'API error': 4,
  'API down': 5,
  'node hangs': 3,
  'node dies': 4,
  'node reboots': 4,
  'bad kubelet': 5,
  'bad kubelet and rollback': 3,
  'kubeadm fails': 2,
  'drain held': 2,
  'rival starts': 2,
  pause: 3,
  resume: 2,
  retry: 1,
  skip: 2,
  rollback: 4,
  'rollback all': 1,
  set: 2,
  abort: 2,
};

export interface InjectedFault {
  kind: keyof typeof KINDS | 'member fails' | 'listing fails' | 'replica fails';
  /** It comes in the upgrade's nth activity, at that one's nth call or else at its end. */
  activity: number;
  /** Only activities of this type are counted. */
  of?: string;
  call: number;
  /** Otherwise the node that the activity is about, if it is about one. */
  node?: string;
  ms: number;
}

export interface Story {
  controlPlanes: number;
  workers: number;
  maxUnavailable: number;
  changesRuntime: boolean;
  /** By default, an upgrade. */
  operation?: keyof typeof MAINTENANCE;
  faults: InjectedFault[];
}

export const MAINTENANCE = {
  patch: { maintenance: { kind: 'patch' }, reboot: 'if-needed' },
  reboot: { maintenance: { kind: 'reboot' }, reboot: 'always' },
  run: { maintenance: { kind: 'run', command: ['true'] } },
  renew: { maintenance: { kind: 'renewal' } },
  'rotate-ca': { maintenance: { kind: 'rotation' } },
  'cgroup-v2': { maintenance: { kind: 'migration' }, reboot: 'if-needed' },
} as const;

export const CALM: Story = {
  controlPlanes: 1,
  workers: 2,
  maxUnavailable: 1,
  changesRuntime: false,
  faults: [],
};

const ACTIVITIES_A_NODE = 14;
const DISRUPTIONS = ['runKubeadm', 'stopKubelet', 'swapRuntime', 'startKubelet'];

export function storyOf(seed: number, operation?: Story['operation']): Story {
  const random = randomFrom(seed);
  // Its first numbers are alike for seeds that are near.
  for (let turn = 0; turn < 5; turn++) random();
  const below = (count: number) => Math.floor(random() * count);
  const pick = <Item>(items: Item[]) => items[below(items.length)];
  const [controlPlanes, workers] = [pick([1, 3]), 2 + below(3)];
  const visits =
    { renew: controlPlanes, 'rotate-ca': 4 * controlPlanes + 3 * workers }[operation] ??
    controlPlanes + workers;
  const urn = Object.entries(KINDS).flatMap(([kind, weight]) => Array(weight).fill(kind));
  const faults: InjectedFault[] = Array.from({ length: 2 + below(6) }, () => ({
    kind: pick(urn),
    activity: 1 + below(ACTIVITIES_A_NODE * visits),
    call: below(8),
    node: pick([undefined, undefined, 'cp1', `w${1 + below(workers)}`, `w${1 + below(workers)}`]),
    ms: pick([200, 1000, 3000, 8000]),
  }));
  // By chance alone, these two would seldom come between a gate and what it has let through.
  const targeted = (kind: InjectedFault['kind'], of: string, activity: number) =>
    faults.push({ kind, of, activity, call: 0, ms: pick([1000, 3000, 8000]) });
  if (controlPlanes > 1)
    targeted(
      'member fails',
      pick(operation ? ['installUpdates', 'runCommand', 'reboot'] : DISRUPTIONS),
      1 + below(controlPlanes),
    );
  if (below(2) === 0) targeted('replica fails', 'drain', controlPlanes + 1 + below(workers));
  const failedMember = faults.find(({ kind }) => kind === 'member fails');
  if (failedMember && below(2) === 0) faults.push({ ...failedMember, kind: 'listing fails' });
  return {
    controlPlanes,
    workers,
    maxUnavailable: 1 + below(3),
    changesRuntime: below(3) === 0,
    operation,
    faults,
  };
}
