import { stringify } from 'smol-toml';
import { parseToml, tableAt, textAt, type RuntimeSettings, type Table } from './driver.ts';

export interface CrioConfig {
  defaultHandler: string;
  /** By name, each as its table in `crio.runtime.runtimes`. */
  handlers: Record<string, Table | undefined>;
  sandboxImage: string;
  cgroupDriver?: string;
  /** The `runtime_root` of a handler that sets none, whichever OCI runtime it uses. */
  defaultRoot: string;
}

/** Reads what the daemon reports, and the output of `crio config`, which comments out whatever is a default. */
export function readCrioConfig(dump: string): CrioConfig | undefined {
  const config = parseToml(dump, "CRI-O's configuration");
  const setting = (section: string, key: string): string | undefined =>
    textAt(tableAt(config, 'crio', section), key) ?? new RegExp(`^# ${key} = "(.+)"$`, 'm').exec(dump)?.[1];
  const defaultHandler = setting('runtime', 'default_runtime');
  const sandboxImage = setting('image', 'pause_image');
  if (defaultHandler === undefined || sandboxImage === undefined) return undefined;
  const minor = Number(/^# crio version 1\.(\d+)/.exec(dump)?.[1]);
  const defaultRoot = minor <= 30 ? '/run/runc' : '/run/crun';
  const cgroupDriver = setting('runtime', 'cgroup_manager');
  return { defaultHandler, handlers: handlersIn(config), sandboxImage, cgroupDriver, defaultRoot };
}

export function crioSettings(dump: string): RuntimeSettings | undefined {
  const config = readCrioConfig(dump);
  if (!config) return undefined;
  const { defaultHandler, sandboxImage, cgroupDriver } = config;
  return { oci: ociOf(config, defaultHandler), sandboxImage, cgroupDriver };
}

export function ociOf({ handlers, defaultRoot }: CrioConfig, name: string): RuntimeSettings['oci'] {
  const handler = handlers[name];
  return {
    path: textAt(handler, 'runtime_path') ?? name,
    root: textAt(handler, 'runtime_root') ?? (handler ? defaultRoot : `/run/${name}`),
  };
}

/** Merges these handlers into belay's earlier drop-in. Each is written in full, as CRI-O does not merge them. */
export function crioDropIn(earlier: string, defaultHandler: string, handlers: Record<string, Table>): string {
  const isSet = ([, value]: [string, unknown]): boolean =>
    value !== '' && !(Array.isArray(value) && !value.length);
  const runtimes = Object.entries({
    ...handlersIn(parseToml(earlier, "belay's drop-in for CRI-O")),
    ...handlers,
  }).map(([name, handler]) => [name, Object.fromEntries(Object.entries(handler).filter(isSet))] as const);
  return [
    '# Written by belay. It keeps the OCI runtime from changing with the version, and names where the helpers are.',
    stringify({
      crio: { runtime: { default_runtime: defaultHandler, runtimes: Object.fromEntries(runtimes) } },
    }),
    '',
  ].join('\n');
}

function handlersIn(config: Table): Record<string, Table> {
  const runtimes = tableAt(config, 'crio', 'runtime', 'runtimes') ?? {};
  return Object.fromEntries(Object.keys(runtimes).map((name) => [name, tableAt(runtimes, name) ?? {}]));
}
