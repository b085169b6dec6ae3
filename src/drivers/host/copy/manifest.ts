/** How the copy runs a component from its manifest. */
import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import { flagsIn, valueOf } from '../../../domain/facts/flags-and-config.ts';
import { podsIn } from '../static-pods/manifests.ts';
import { httpProbesOf, probeUrl } from '../static-pods/static-pods.ts';

export interface Launch {
  component: string;
  image: string;
  /** For `env`: the variables, the program and its flags. */
  words: string[];
  /** Each volume's path on the node, and in the container. */
  mounts: [from: string, to: string][];
  /** The URLs that the kubelet would probe. */
  probes: string[];
  /** A URL that answers once the component listens, even where the kubelet has no HTTP probe. */
  address: string;
  flag(name: string): string | undefined;
}

/** The flags that follow the manifest's, and so win. */
const ADDED_FLAGS: Record<string, string[] | undefined> = {
  // Its writes to disk must not delay those of the real etcd.
  etcd: ['--unsafe-no-fsync'],
  // Each list then decodes what etcd has, memory stays small, and the state before the upgrade can still be read.
  'kube-apiserver': ['--watch-cache=false', '--etcd-compaction-interval=0'],
  // The real leaders hold the leases. The copy has no kubelets, so its nodes must not be judged, and time must not
  // bring work of its own.
  'kube-controller-manager': [
    '--leader-elect=false',
    '--controllers=*,-nodelifecycle,-cronjob,-horizontalpodautoscaling,-ttl-after-finished,-csrcleaner,-disruption',
  ],
  'kube-scheduler': ['--leader-elect=false'],
};

const VARIABLE = z.object({ name: z.string().regex(/^\w+$/), value: z.coerce.string() });

export function launchOf(component: string, manifest: string): Launch {
  const [pod] = podsIn([{ path: `${component}.yaml`, content: manifest }]);
  if (!pod) throw new BelayError('undecided', `the manifest of ${component} is no pod`);
  const [{ image, command, args, env, volumeMounts }] = pod.spec.containers;
  const [, ...given] = [...command, ...args];
  const flags = flagsIn(given);
  const variables = env.flatMap((each) => ('value' in each ? (VARIABLE.safeParse(each).data ?? []) : []));
  const mounts = volumeMounts.flatMap(({ name, mountPath, subPath }): Launch['mounts'] => {
    const path = pod.spec.volumes.find((volume) => volume.name === name)?.hostPath?.path;
    // An emptyDir is an empty folder, as is a path that the node lacks.
    const from = path === undefined ? '/nonexistent' : [path, subPath ?? []].flat().join('/');
    return [[trimmed(from), trimmed(mountPath)]];
  });
  return {
    component,
    image,
    words: [
      ...variables.map(({ name, value }) => `${name}=${value}`),
      '/program',
      ...given,
      ...(ADDED_FLAGS[component] ?? []),
    ],
    // A volume inside another goes on top of it.
    mounts: mounts.sort(([, a], [, b]) => a.length - b.length),
    probes: httpProbesOf(component, manifest),
    address: probeUrl(component, manifest),
    flag: (name) => valueOf(flags, name),
  };
}

function trimmed(path: string): string {
  return path.replace(/(?<=[^/])\/+$/, '');
}
