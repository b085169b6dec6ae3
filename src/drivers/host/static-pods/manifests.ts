import { posix } from 'node:path';
import { z } from 'zod';
import { flagsIn, isConfig, valueAt, valueOf } from '../../../domain/facts/flags-and-config.ts';
import {
  COMPONENT_PROGRAMS,
  PLAIN_PROBE,
  PROBES,
  type Manifest,
  type NamedFile,
} from '../../../domain/facts/host-conditions.ts';
import { versionIn } from '../../../domain/version.ts';
import { documentsIn } from '../preflight/files.ts';

export const COMPONENTS: string[] = ['etcd', ...COMPONENT_PROGRAMS];
const NAMES_A_FILE = /^(?!log-file$).*(file|config|-client-certificate|-client-key)$/;
/** The annotation on a manifest to which a soak has added `--emulated-version`. It holds the version before the soak. */
export const SOAKED_FROM = 'kube-belay/soaked-from';
const JOINING_FLAG = /^--initial-cluster(-state)?=/;

function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const CONTAINER = z.object({
  image: z.string().default(''),
  command: listOf(z.coerce.string()),
  args: listOf(z.coerce.string()),
  env: listOf(z.looseObject({ name: z.string() })),
  volumeMounts: listOf(
    z.looseObject({ name: z.string(), mountPath: z.string(), subPath: z.string().optional() }),
  ),
  resources: z.unknown().optional(),
  livenessProbe: z.unknown().optional(),
  readinessProbe: z.unknown().optional(),
  startupProbe: z.unknown().optional(),
});

const POD = z.object({
  metadata: z.object({ name: z.string(), annotations: z.record(z.string(), z.unknown()).nullish() }),
  spec: z.object({
    containers: z.tuple([CONTAINER], z.looseObject({ name: z.string() })),
    volumes: listOf(
      z.looseObject({
        name: z.string(),
        hostPath: z.object({ path: z.string(), type: z.string().optional() }).optional(),
      }),
    ),
    hostAliases: z.unknown().optional(),
  }),
});

export type StaticPod = z.infer<typeof POD> & { path: string };

/** Parses these files, and returns the static pods that are control-plane components. */
export function podsIn(files: { path: string; content: string }[]): StaticPod[] {
  return files.flatMap(({ path, content }) => {
    const pod = POD.safeParse(documentsIn(content)[0]).data;
    return pod && COMPONENTS.includes(pod.metadata.name) ? [{ ...pod, path }] : [];
  });
}

/** Whether the pod comes from the file that is named after it, and not from a stray copy. */
export function isInItsOwnFile({ path, metadata }: StaticPod): boolean {
  return posix.basename(path) === `${metadata.name}.yaml`;
}

export function soakedFromOf({ metadata }: StaticPod): string | undefined {
  return versionIn(String(metadata.annotations?.[SOAKED_FROM]));
}

export function manifestsOf(pods: StaticPod[]): Record<string, Manifest> {
  return Object.fromEntries(pods.filter(isInItsOwnFile).map((pod) => [pod.metadata.name, manifestOf(pod)]));
}

function manifestOf(pod: StaticPod): Manifest {
  const { path, spec } = pod;
  const [{ command, args, env, volumeMounts, resources }, ...sidecars] = spec.containers;
  const parts: [string, unknown][] = [
    ...spec.volumes.map((volume): [string, unknown] => [`volume ${volume.name}`, volume]),
    ...volumeMounts.map((mount): [string, unknown] => [`mount ${mount.mountPath}`, mount]),
    ...env.map((variable): [string, unknown] => [`env ${variable.name}`, variable]),
    ...sidecars.map((sidecar): [string, unknown] => [`container ${sidecar.name}`, sidecar]),
    ['resources', resources],
    ['hostAliases', spec.hostAliases],
  ];
  // A soak's flag is no setting of the site's, and must not be kept as a hand edit.
  const flags = flagsIn([...command, ...args], path).filter(
    ({ name }) => name !== 'emulated-version' || soakedFromOf(pod) === undefined,
  );
  const dataFolder = valueOf(flags, 'data-dir');
  return {
    path,
    flags,
    parts: Object.fromEntries([
      ...parts.flatMap(([name, value]): [string, string][] => (value ? [[name, inOrder(value)]] : [])),
      ...PROBES.flatMap((name) =>
        methodOf(spec.containers[0][name]).map((method): [string, string] => [name, method]),
      ),
    ]),
    dataFolder: dataFolder && hostPathOf(pod, dataFolder),
  };
}

/** The probe's method, such as httpGet. Header values are left out, since they may hold a token. */
function methodOf(probe: unknown): string[] {
  if (!isConfig(probe)) return [];
  const headers = valueAt(probe, 'httpGet', 'httpHeaders');
  if (Array.isArray(headers) && headers.length > 0) return [`${PLAIN_PROBE} with httpHeaders`];
  return [PLAIN_PROBE, 'tcpSocket', 'exec', 'grpc'].filter((method) => probe[method]).slice(0, 1);
}

/** Maps a path in the container to its path on the host. Undefined if no hostPath volume is mounted there. */
function hostPathOf({ spec }: StaticPod, path: string): string | undefined {
  const mount = spec.containers[0].volumeMounts
    .toSorted((a, b) => b.mountPath.length - a.mountPath.length)
    .find(({ mountPath }) => `${path}/`.startsWith(posix.join(mountPath, '/')));
  const root = spec.volumes.find((volume) => volume.name === mount?.name)?.hostPath?.path;
  return (
    mount && root && posix.resolve('/', root, mount.subPath ?? '', posix.relative(mount.mountPath, path))
  );
}

/**
 * Whether two manifests of etcd differ only in what has no effect on a running member: the flags with which it
 * joined, and the names of ports. The port that is probed follows from a flag.
 */
export function runsAlike(one: string, other: string): boolean {
  const [first, second] = [one, other].map((manifest) => {
    const [pod] = documentsIn(manifest);
    const spec = JSON.stringify(isConfig(pod) ? pod.spec : undefined, (key, value: unknown) => {
      if (key === 'port' || key === 'ports') return undefined;
      const isCommand = key === 'command' && Array.isArray(value);
      return isCommand ? value.filter((word) => !JOINING_FLAG.test(String(word))) : value;
    }) as string | undefined;
    return spec && inOrder(JSON.parse(spec));
  });
  return first !== undefined && first === second;
}

/** JSON that does not depend on the order of keys. */
function inOrder(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) =>
    each && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => a.localeCompare(b)))
      : each,
  );
}

/** The host files that the pod needs to start. A running container may still see a file that was deleted. */
export function filesNamedBy(pod: StaticPod): NamedFile[] {
  const { metadata, spec } = pod;
  const ofVolumes = spec.volumes.flatMap(({ name, hostPath }) =>
    hostPath?.type && !hostPath.type.endsWith('OrCreate')
      ? [{ path: hostPath.path, namedBy: `${metadata.name}'s volume ${name}` }]
      : [],
  );
  const ofFlags = manifestOf(pod).flags.flatMap(({ name, value }) => {
    const path = NAMES_A_FILE.test(name) && hostPathOf(pod, value);
    return path ? [{ path, namedBy: `${metadata.name}'s --${name}` }] : [];
  });
  return [...ofVolumes, ...ofFlags];
}
