/** What Docker says of a container, and the request that makes its successor. */
import { z } from 'zod';
import { rewire } from '../../../domain/distributions/rke1/hop.ts';
import { imageFor, type RkeImages } from '../../../domain/distributions/rke1/release.ts';

const words = z
  .array(z.string())
  .nullish()
  .transform((list) => list ?? []);
const table = z
  .record(z.string(), z.unknown())
  .nullish()
  .transform((entries) => entries ?? {});

/** Loose, so that the new container keeps the settings that belay does not know. */
export const CONFIG = z.looseObject({
  Entrypoint: words,
  Cmd: words,
  Env: words,
  Labels: table,
  Volumes: table,
  ExposedPorts: table,
});

export const INSPECTED = z.object({
  Id: z.string(),
  Name: z.string().transform((name) => name.replace(/^\//, '')),
  /** The image's id. `Config.Image` has its name. */
  Image: z.string(),
  Args: words,
  State: z.object({ Status: z.string(), Pid: z.number(), StartedAt: z.string() }),
  Config: CONFIG.extend({ Image: z.string() }),
  HostConfig: z.looseObject({ Binds: words }),
  Mounts: z.array(z.object({ Source: z.string(), Destination: z.string() })),
});

export type Inspected = z.infer<typeof INSPECTED>;
type Config = z.infer<typeof CONFIG>;

export interface Successor extends Partial<Config> {
  Image: string;
  HostConfig: Inspected['HostConfig'];
}

/** `inherited` is the old image's configuration. It is left out, so that the new image's own defaults apply. */
export function successorOf(
  name: string,
  { Config: config, HostConfig: host }: Inspected,
  inherited: Config,
  version: string,
  images: RkeImages,
  isDualStack: boolean,
): Successor {
  const own = ownPartOf(config, inherited);
  const before = { words: own.Entrypoint ?? [], env: own.Env ?? [], binds: host.Binds };
  const after = rewire(name, before, version, images, isDualStack);
  return {
    ...own,
    Image: imageFor(name, images) ?? config.Image,
    Entrypoint: own.Entrypoint && after.words,
    Env: after.env,
    HostConfig: { ...host, Binds: after.binds },
  };
}

function ownPartOf(config: Config, inherited: Config): Partial<Config> {
  const isInherited = (key: string): boolean =>
    JSON.stringify(config[key]) === JSON.stringify(inherited[key]);
  const ownOf = (key: 'Labels' | 'Volumes' | 'ExposedPorts'): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(config[key]).filter(
        ([name, value]) => JSON.stringify(inherited[key][name]) !== JSON.stringify(value),
      ),
    );
  return {
    // Docker chooses the host name afresh.
    ...Object.fromEntries(Object.entries(config).filter(([key]) => key !== 'Hostname' && !isInherited(key))),
    // Docker ignores the image's Cmd when a container sets its own Entrypoint, so keep the container's Cmd.
    ...(!isInherited('Entrypoint') && { Cmd: config.Cmd }),
    Env: config.Env.filter((variable) => !inherited.Env.includes(variable)),
    Labels: ownOf('Labels'),
    Volumes: ownOf('Volumes'),
    ExposedPorts: ownOf('ExposedPorts'),
  };
}
