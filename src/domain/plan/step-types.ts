import { DISTRIBUTION_STEP_TYPES } from '../distributions/steps.ts';
import type { PackageManager } from '../facts/packages.ts';
import { CERTIFICATE_STEP_TYPES } from '../operations/certificates/steps.ts';
import { MAINTENANCE_STEP_TYPES } from '../operations/maintenance/step-types.ts';
import { RESTORE_STEP_TYPES } from '../operations/restore/steps.ts';
import { needsDrain, REMEDIES, type Remedy } from '../visit/remedies.ts';
import { describeKubelet, type StepType, type StepTypes, type VisitedNode, type Words } from './step-type.ts';
import type { RuntimeSwap, Step } from './steps.ts';

const STEP_TYPES: StepTypes<Step> = {
  stage: { effects: ({ kubernetes }) => ({ packages: kubernetes?.packages?.manager }) },
  'await-package-lock': {},
  'acquire-slot': {},
  'acquire-rollback-slot': {},
  'await-health-gates': {},
  'take-baseline': {},
  'adopt-cordon': {},
  'before-drain-hooks': {},

  'remediate-runtime': {},
  drain: {
    describe: ({ keepsPods }) => [keepsPods && 'no drain'],
    effects: ({ keepsPods }) => ({ skipsDrain: keepsPods && 'yes' }),
  },
  'drain-if-full': { describe: () => ['no drain, kubelet upgraded later'] },
  'drain-unless-api-down': {},
  'after-drain-hooks': {},
  'stop-kubelet': {},
  'swap-runtime': { describe: describeRuntimeSwap, effects: effectsOfRuntimeSwap },
  'await-runtime': {},
  'start-kubelet': {
    describe: ({ isNew, manager }, node) => [
      isNew ? describeKubelet(node) + byManager(manager) : 'restart the kubelet',
    ],
  },
  reboot: {
    describe: ({ reasons = [] }) => [reasons.length > 0 ? `reboot, as ${reasons.join(', and ')}` : 'reboot'],
  },
  repair: { describe: ({ escalation }) => describeEscalation(escalation) },
  'roll-back': {},

  'await-addons': {},
  prove: {},
  'after-upgrade-hooks': {},
  'await-approval': {},
  'prove-after-waits': {},
  'prove-in-service': {},
  uncordon: {},
  'watch-in-service': {},

  // No `effects`: which node takes the snapshot depends on etcd's leader, and a new leader must not count as drift.
  'snapshot-etcd': { describe: () => ['etcd snapshot'] },
  'acquire-etcd-slot': {},
  'restart-etcd': {
    describe: ({ from, to }) => [`etcd ${from} → ${to}`],
    effects: ({ from, to, image }) => ({ etcd: `${from} → ${to}`, etcdImage: image }),
  },
  'prove-member': {},

  ...MAINTENANCE_STEP_TYPES,
  ...CERTIFICATE_STEP_TYPES,
  ...RESTORE_STEP_TYPES,
  ...DISTRIBUTION_STEP_TYPES,
};

export function typeOf({ kind }: Step): StepType<Step> {
  return STEP_TYPES[kind];
}

function describeRuntimeSwap(
  { change, stale }: RuntimeSwap,
  { role, restartStopsPods }: VisitedNode,
): Words[] {
  const recreates = change?.recreatesPods === true || stale === 'recreate-pods';
  const staying = role === 'control-plane' ? 'static pods, etcd last' : 'static pods';
  const oci = change && [change.ociTo, change.ociVersion].join(' ').trim();
  return [
    recreates && (restartStopsPods ? 'restart every container' : `recreate DaemonSet and ${staying}`),
    stale && !change?.installs && 'restart the stale runtime',
    change?.installs && `${change.name} ${change.from} → ${change.to}${byManager(change.packages?.manager)}`,
    change && (oci === change.ociFrom ? `keep ${oci}` : `${change.ociFrom} → ${oci ?? ''}`),
  ];
}

function effectsOfRuntimeSwap({ change, stale }: RuntimeSwap): Record<string, Words> {
  return {
    runtime: change && `${change.name} ${change.from} → ${change.to}`,
    runtimePackages: change?.packages?.manager,
    ociRuntime: change && `${change.ociFrom} → ${change.ociTo}`,
    staleRuntime: stale,
    recreatesPods: change?.recreatesPods && 'yes',
  };
}

function byManager(manager: PackageManager | undefined): string {
  return manager ? `, by ${manager}` : '';
}

function describeEscalation(escalation: Remedy[]): string[] {
  if (escalation.length === 0) return ['prove and uncordon'];
  return escalation.map((remedy, position) => {
    const drain = needsDrain(remedy) ? 'drain and ' : '';
    return `${position > 0 ? 'failing that, ' : ''}${drain}${REMEDIES[remedy].title}`;
  });
}
