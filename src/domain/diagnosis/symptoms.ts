// Rules over a node's processes, units and configuration. The rules over its logs are in rules/.
import type { KubeletProcess, MachineState } from '../facts/host.ts';
import type { FindingId } from '../findings/index.ts';
import { count, listSome } from '../format.ts';
import {
  forgottenOci,
  missingOciRuntimes,
  type RuntimeProcess,
  type RuntimeSetup,
} from '../runtime/runtime.ts';
import { sameMinor } from '../version.ts';
import { explain, type FailureId } from './index.ts';
import type { Explanation } from './rule.ts';

/** One look at a node, which needs neither its kubelet nor its runtime to work. */
export interface Examination {
  kubelet: KubeletProcess | undefined;
  runtime: RuntimeProcess;
  setup: RuntimeSetup;
  machine: MachineState;
}

export interface Symptom extends Explanation {
  id: FindingId;
  message: string;
  /** `broken` fails now, `armed` will fail at a later restart, and `fragile` is only at risk. */
  stage: 'broken' | 'armed' | 'fragile';
  seen?: string[];
  subject?: string;
}

const RULES: ((node: Examination) => Symptom[])[] = [
  ociRuntimeMissing,
  ociRuntimeSwitched,
  runtimeNotRestarted,
  kubeletNotRestarted,
  kubepodsSliceMissing,
  kubeletBeforeRuntime,
  containersOrphaned,
];

export function symptomsOf(node: Examination): Symptom[] {
  return RULES.flatMap((rule) => rule(node));
}

function explained(id: FailureId, stage: Symptom['stage'], message: string, subject?: string): Symptom {
  return { id, stage, message, subject, ...explain(id, subject) };
}

function ociRuntimeMissing({ setup }: Examination): Symptom[] {
  return missingOciRuntimes(setup).map(({ path }) =>
    explained('oci-runtime-missing', 'broken', `containers are run through ${path}, which is gone`, path),
  );
}

function ociRuntimeSwitched({ runtime, setup }: Examination): Symptom[] {
  const maker = runtime.name === 'cri-o' ? forgottenOci(setup) : undefined;
  if (!maker || !setup.ociOnDisk) return [];
  const { name, root } = setup.ociOnDisk;
  const made = `containers made by ${maker.name} are still running`;
  if (runtime.version === undefined) {
    return [
      explained('oci-runtime-switched', 'broken', `${made}, and CRI-O now asks ${name} about them`, root),
    ];
  }
  const message = `${made}, and after its next restart CRI-O would ask ${name} about them`;
  return [explained('oci-runtime-switched', 'armed', message, root)];
}

function runtimeNotRestarted({ runtime, setup }: Examination): Symptom[] {
  const { name, versionOnDisk = 'one that does not run', stale } = runtime;
  const version = runtime.version ?? setup.processVersion ?? 'of no known version';
  const subject = `${name}://${version}`;
  if (stale) {
    const message = `${name} ${version} is running, but its file has been replaced by ${versionOnDisk}`;
    return [explained('runtime-not-restarted', 'armed', message, subject)];
  }
  if (setup.changedConfig.length === 0) return [];
  const message = `${name} has not been restarted since ${listSome(setup.changedConfig)} changed`;
  return [explained('runtime-not-restarted', 'fragile', message, subject)];
}

function kubeletNotRestarted({ kubelet }: Examination): Symptom[] {
  if (kubelet?.replacedBy === undefined) return [];
  const { version = 'of no known version', replacedBy } = kubelet;
  const message = `kubelet ${version} is running, but its file has been replaced by ${replacedBy || 'one that does not run'}`;
  const cause =
    'The file was replaced with no restart, so the next restart brings a kubelet that nobody has tried.';
  // A kubelet of a new minor needs kubeadm and a drain, so it takes an upgrade rather than a repair.
  return kubelet.version && replacedBy && sameMinor(kubelet.version, replacedBy)
    ? [{ id: 'kubelet-not-restarted', stage: 'fragile', message, cause, remedy: 'Restart the kubelet.' }]
    : [
        {
          id: 'kubelet-half-upgraded',
          stage: 'armed',
          message,
          cause,
          remedy: 'Finish with an upgrade to the version of that file.',
        },
      ];
}

function kubepodsSliceMissing({ machine }: Examination): Symptom[] {
  const [slice] = machine.missingSlices;
  const message = `systemd has no ${listSome(machine.missingSlices)} to start pods in`;
  return slice ? [explained('kubepods-slice-missing', 'broken', message, slice)] : [];
}

/** Reports only the risk. The log rule of the same id finds a kubelet that has actually exited this way. */
function kubeletBeforeRuntime({ machine }: Examination): Symptom[] {
  if (machine.kubeletOutlastsRuntime !== false) return [];
  const message = 'the kubelet does not wait for its runtime, and is not restarted if it exits';
  const cause = 'A kubelet that finds no runtime exits, so this node may not come back from a reboot.';
  return [{ ...explained('kubelet-before-runtime', 'fragile', message), cause }];
}

function containersOrphaned({ runtime, setup }: Examination): Symptom[] {
  if (setup.orphans.length === 0) return [];
  return [
    {
      id: 'containers-orphaned',
      stage: 'broken',
      message: `${count(setup.orphans.length, 'container')} still running that ${runtime.name} reports as exited`,
      cause:
        'The runtime lost track of them at a restart. They keep their ports and volumes, and nothing stops them.',
      remedy: 'Drain the node and end their processes, or reboot it.',
      seen: [listSome(setup.orphans.map((id) => id.slice(0, 13)))],
    },
  ];
}
