import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import type { FindingId } from '../findings/index.ts';
import { runtimeChangeOf } from '../operations/upgrade/nodes-to-visit.ts';
import { supportedRoute } from '../runtime/containerd-releases.ts';
import { isPlainOci, type RuntimeChange, type RuntimeName } from '../runtime/runtime.ts';
import { compareVersions, sameMinor, seriesOf } from '../version.ts';
import { blocker } from './blocker.ts';
import { checkRuntimeFiles } from './runtime-files.ts';
import { checkShortNames } from './short-names.ts';

/** Supported versions. `from` is the first with CRI v1 or, for Docker, the first that cri-dockerd supports. */
const KNOWN: Record<RuntimeName, [from: string, below: string]> = {
  containerd: ['1.6.0', '3.0.0'],
  'cri-o': ['1.26.0', '2.0.0'],
  docker: ['19.03.0', '29.0.0'],
};

/** containerd's 1.x ended with 1.7, so a later 1.x is a version of CRI-O given by mistake. */
const NO_SUCH_CONTAINERD: [from: string, below: string] = ['1.8.0', '2.0.0'];

export function checkRuntime(state: ClusterState): Finding[] {
  return [checkVersions, checkWrappers, checkShortNames, checkRuntimeFiles].flatMap((check) => check(state));
}

function checkWrappers({ nodes, spec }: ClusterState): Finding[] {
  return nodes.flatMap(({ name: node, host }): Finding[] => {
    const oci = host?.setup.oci;
    const isDocker = host?.runtime.name === 'docker';
    if (!spec.runtime.oci || !oci || (isPlainOci(oci) && !isDocker)) return [];
    const message = `its default OCI runtime is ${oci.name}, which belay leaves as it is`;
    return [
      {
        id: 'oci-runtime-kept',
        severity: 'warning',
        node,
        message,
        remedy: isDocker
          ? "change it in Docker's daemon.json"
          : `change what ${oci.name} calls in its own settings`,
      },
    ];
  });
}

function checkVersions({ nodes, spec }: ClusterState): Finding[] {
  return nodes.flatMap((node): Finding[] => {
    const change = runtimeChangeOf(node, spec);
    if (!change?.installs) return [];
    const { name, to } = change;
    const about = (
      id: FindingId,
      severity: Finding['severity'],
      message: string,
      remedy: string,
    ): Finding[] => [{ id, severity, node: node.name, message, remedy }];
    if (!isKnown(change)) {
      const remedy = `give --runtime-version a release of ${name}, from ${KNOWN[name][0]} on`;
      return about(
        'runtime-unsupported',
        'blocker',
        `it runs ${name}, and belay knows no version ${to} of that`,
        remedy,
      );
    }
    if (name === 'containerd') return node.isLeftOut ? [] : checkJump(node.name, change);
    if (name !== 'cri-o') return [];
    const kubernetes = spec.to ?? node.kubeletVersion;
    if (!sameMinor(to, kubernetes)) {
      const message = `CRI-O ${to} is made for a different minor version from Kubernetes ${kubernetes}`;
      return about('runtime-skew', 'warning', message, 'bring both to the same minor version');
    }
    const remedy = 'to choose the patch release, add --runtime-version';
    return spec.runtime.version
      ? []
      : about('runtime-follows', 'info', `CRI-O follows Kubernetes to ${to}`, remedy);
  });
}

function checkJump(node: string, { from, to }: RuntimeChange): Finding[] {
  const route = supportedRoute(from, to);
  if (route && route.length <= 1) return [];
  const subject = `${seriesOf(from)} to ${seriesOf(to)}`;
  const message = `containerd does not support a move from ${subject}`;
  const shortcut = seriesOf(from) === '1.7' && !route?.includes('2.3') ? '; or go straight to 2.3' : '';
  const remedy = route
    ? `upgrade it to ${route.join(', then to ')}${shortcut}`
    : `stay on ${seriesOf(from)}, as an older containerd may not read what a newer one has stored`;
  return [{ ...blocker('runtime-jump', message, remedy, node), subject }];
}

function isKnown({ name, to }: RuntimeChange): boolean {
  const isIn = ([from, below]: [string, string]): boolean =>
    compareVersions(to, from) >= 0 && compareVersions(to, below) < 0;
  return isIn(KNOWN[name]) && !(name === 'containerd' && isIn(NO_SUCH_CONTAINERD));
}
