import { unlessFailed } from '../errors.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit, runtimeChangeOf } from '../operations/upgrade/nodes-to-visit.ts';
import { refusesNewerDropIn } from '../runtime/containerd-releases.ts';
import type { RuntimeChange, RuntimeFiles } from '../runtime/runtime.ts';
import { blocker } from './blocker.ts';

/** The version of the configuration format that containerd 2.3 dumps. */
const NEWEST_FORMAT = 4;

/** Checks for effects of a runtime change that show only later, and that staging therefore cannot test. */
export function checkRuntimeFiles(state: ClusterState): Finding[] {
  const withToolkit = new Set(
    state.pods
      .filter(({ runtimeUse, finished }) => runtimeUse?.writesDropIn && !finished)
      .map(({ node }) => node),
  );
  return nodesToVisit(state).flatMap((node) => {
    const change = runtimeChangeOf(node, state.spec);
    const files = unlessFailed(node.host?.conditions)?.runtimeFiles;
    if (!change || !files) return [];
    return [
      ...(withToolkit.has(node.name) ? checkDropIn(node.name, change, files) : []),
      ...checkReadOnly(node.name, change, files),
    ];
  });
}

/** NVIDIA's toolkit rewrites its containerd drop-in whenever its pod starts, which may be after the proof. */
function checkDropIn(
  node: string,
  { name, from, to }: RuntimeChange,
  { configVersion }: RuntimeFiles,
): Finding[] {
  const startsRefusing = name === 'containerd' && refusesNewerDropIn(to) && !refusesNewerDropIn(from);
  if (!startsRefusing || (configVersion ?? 0) >= NEWEST_FORMAT) return [];
  const message = `NVIDIA's toolkit will write a drop-in of version ${NEWEST_FORMAT}, and containerd ${to} exits if its main configuration file is of an older version`;
  const remedy =
    "take containerd 2.3.5 or later; or set RUNTIME_CONFIG_SOURCE=file in the GPU operator's toolkit.env, with toolkit 1.20 or later";
  return [blocker('containerd-drop-in-newer', message, remedy, node)];
}

function checkReadOnly(node: string, change: RuntimeChange, { readOnly }: RuntimeFiles): Finding[] {
  const editsConfig = change.ociVersion !== undefined || change.ociTo !== change.ociFrom;
  const hidden = [change.installs ? readOnly.program : undefined, editsConfig ? readOnly.config : undefined];
  const paths = hidden.filter((path) => path !== undefined);
  if (paths.length === 0) return [];
  const unit = change.name === 'cri-o' ? 'crio' : change.name;
  return [
    {
      id: 'runtime-hides-image',
      severity: 'warning',
      node,
      message: `belay cannot replace ${paths.join(' or ')}, so ${change.name} will use a file elsewhere, which later images will not replace`,
      remedy: `make the change in the image; or, to follow the image again, remove /etc/systemd/system/${unit}.service.d/zz-belay-release.conf`,
    },
  ];
}
