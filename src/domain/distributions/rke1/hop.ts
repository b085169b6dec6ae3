/** Where RKE defines a container differently for a newer Kubernetes, from 1.22 on. */
import { minorOf } from '../../version.ts';
import type { RkeImages } from './release.ts';

/** The parts of a container that a new version may change. */
interface Wiring {
  /** The program and its flags, which RKE writes as `--name=value`. */
  words: string[];
  env: string[];
  binds: string[];
}

/** RKE's own flags, by the minor that drops them. */
const DROPPED: [minor: number, container: string, flags: string[]][] = [
  [24, 'kube-apiserver', ['insecure-port']],
  [24, 'kube-controller-manager', ['address']],
  [24, 'kube-scheduler', ['address']],
  [24, 'kubelet', ['network-plugin', 'cni-conf-dir', 'cni-bin-dir']],
  [27, 'kube-controller-manager', ['pod-eviction-timeout']],
  [27, 'kubelet', ['container-runtime']],
];

/** dockershim has left the kubelet, and rke-tools runs cri-dockerd in its place. */
export const FIRST_WITH_CRI_DOCKERD = 24;

/** Adapts a container to this Kubernetes version. Idempotent. `isDualStack` describes the pod network. */
export function rewire(
  name: string,
  wiring: Wiring,
  kubernetes: string,
  images: RkeImages,
  isDualStack = false,
): Wiring {
  const minor = minorOf(kubernetes);
  const added = name === 'kubelet' ? forKubelet(wiring, minor, images, isDualStack) : wiring;
  const dropped = DROPPED.flatMap(([from, container, flags]) =>
    container === name && minor >= from ? flags : [],
  );
  return { ...added, words: added.words.filter((word) => !dropped.includes(flagName(word))) };
}

export function flagIn(words: string[], name: string): string | undefined {
  return words.findLast((word) => flagName(word) === name)?.slice(`--${name}=`.length);
}

function forKubelet(wiring: Wiring, minor: number, images: RkeImages, isDualStack: boolean): Wiring {
  const pause = images.pod_infra_container;
  const words = pause ? withFlags(wiring.words, { 'pod-infra-container-image': pause }) : wiring.words;
  if (minor < FIRST_WITH_CRI_DOCKERD) return { ...wiring, words };

  // The kubelet's --root-dir reveals cluster.yml's prefix_path.
  const prefix = flagIn(words, 'root-dir')?.match(/^(.*)\/var\/lib\/kubelet$/)?.[1] ?? '';
  const hasState = wiring.binds.some((bind) => bind.split(':')[1] === '/var/lib/cri-dockerd');
  const switches = ['RKE_KUBELET_CRIDOCKERD', ...(isDualStack ? ['RKE_KUBELET_CRIDOCKERD_DUALSTACK'] : [])];
  return {
    words: withFlags(words, {
      'container-runtime': 'remote',
      'container-runtime-endpoint': 'unix:///var/run/cri-dockerd.sock',
    }),
    env: [...new Set([...wiring.env, ...switches.map((variable) => `${variable}=true`)])],
    binds: hasState ? wiring.binds : [...wiring.binds, `${prefix}/var/lib/cri-dockerd:/var/lib/cri-dockerd`],
  };
}

function withFlags(words: string[], flags: Record<string, string>): string[] {
  return Object.entries(flags).reduce((all, [name, value]) => {
    const flag = `--${name}=${value}`;
    const isThere = all.some((word) => flagName(word) === name);
    return isThere ? all.map((word) => (flagName(word) === name ? flag : word)) : [...all, flag];
  }, words);
}

function flagName(word: string): string {
  return /^--([^=]+)/.exec(word)?.[1] ?? '';
}
