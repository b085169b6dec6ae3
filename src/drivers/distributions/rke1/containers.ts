import { z } from 'zod';
import { relevantLines } from '../../../domain/diagnosis/evidence.ts';
import type { Containers } from '../../../domain/distributions/rke1/facts.ts';
import { flagIn } from '../../../domain/distributions/rke1/hop.ts';
import {
  CONTROL_PLANE_CONTAINERS,
  outdated,
  type RkeImages,
} from '../../../domain/distributions/rke1/release.ts';
import type { Runtime } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { Component } from '../../../domain/facts/host.ts';
import { versionIn } from '../../../domain/version.ts';
import { runJob, safeId } from '../../host/jobs/jobs.ts';
import type { Remote } from '../../host/remote.ts';
import { flag, json, lines, text } from '../../host/shapes.ts';
import { CONFIG, successorOf, type Successor } from './definition.ts';
import { findContainers, type Found } from './inspect.ts';

export function containers(remote: Remote, runtime: Runtime): Containers {
  return {
    list: async () => (await findContainers(remote)).map(({ container }) => container),
    prepare: (upgradeId, version, images) => prepare(remote, runtime, upgradeId, version, images),
    replaceControlPlane: (job, files) => runJob(remote, job, ['replace_control_plane', job.upgradeId, files]),
    recentLog: async (name) => (await remote.ask(['container_log', name], z.object({ line: lines }))).line,
  };
}

/** Undefined on a host that RKE1 has not set up. */
export async function rkeComponents(remote: Remote): Promise<Component[] | undefined> {
  if ((await remote.askTraits()).supervisor !== 'container') return undefined;
  const found = await findContainers(remote);
  return Promise.all(
    CONTROL_PLANE_CONTAINERS.map(async (name) => {
      const { container, inspected } = found.find((each) => each.container.name === name) ?? {};
      const running = container?.instance === undefined ? undefined : inspected;
      const answer =
        running &&
        (await remote.ask(
          ['version_in_container', String(running.State.Pid), name],
          z.object({ version: text }),
        ));
      const version = versionIn(answer?.version ?? '');
      return {
        name,
        containerId: running?.Id,
        version,
        healthy: container?.healthy ?? false,
        isStandalone: true,
      };
    }),
  );
}

async function prepare(
  remote: Remote,
  runtime: Runtime,
  upgradeId: string,
  version: string,
  images: RkeImages,
): Promise<void> {
  const all = await findContainers(remote);
  if (all.length === 0) throw new BelayError('blocked', "Docker shows none of RKE1's containers");
  const found = all.filter(({ container }) => (container.name === 'etcd') === (images.etcd !== undefined));
  const changing = outdated(
    found.map(({ container }) => container),
    images,
  );
  const isDualStack = all.some(({ inspected }) => flagIn(inspected.Args, 'cluster-cidr')?.includes(','));
  const { folder } = await remote.ask(['definitions_folder', safeId(upgradeId)], z.object({ folder: text }));

  const define = async ({ container: { name }, inspected }: Found): Promise<string> => {
    const { config } = await remote.ask(
      ['inspect_image', inspected.Image],
      z.object({ config: json(CONFIG) }),
    );
    const successor = successorOf(name, inspected, config, version, images, isDualStack);
    await runtime.pull(successor.Image);
    await tryProgram(remote, name, successor, version);
    return `${inspected.Id}\n${JSON.stringify(successor)}\n`;
  };
  for (const each of found) {
    const { name } = each.container;
    // A container that an interrupted job renamed but did not replace needs a successor, whatever its image.
    const isDue = changing.includes(each.container) || each.inspected.Name !== name;
    await remote.write(`${folder}/${name}`, isDue ? await define(each) : '');
  }
  if (images.pod_infra_container) await runtime.pull(images.pod_infra_container);
}

/** Tests the new program's arguments without rke-tools' entrypoint, which changes the node and may query a cloud. */
async function tryProgram(
  remote: Remote,
  name: string,
  successor: Successor,
  version: string,
): Promise<void> {
  const { Image: image, Entrypoint = [], Cmd = [] } = successor;
  const words = [...Entrypoint, ...Cmd];
  const at = words.findIndex((word) => word === name || word.endsWith(`/${name}`));
  if (at < 0 || !/^(kube|etcd)/.test(name)) return;

  const { accepts, line } = await remote.ask(
    ['try_program', image, ...words.slice(at)],
    z.object({ accepts: flag, line: lines }),
  );
  if (!accepts) {
    throw new BelayError('blocked', `the ${name} in ${image} does not run with this node's arguments`, {
      seen: relevantLines(line),
      remedy: "if it rejects one of cluster.yml's extra_args, take that out and run rke up first",
    });
  }
  const reported = versionIn(line.find((each) => /^(Kubernetes v|etcd Version)/.test(each)) ?? '');
  if (reported === version) return;
  throw new BelayError(
    'blocked',
    `the ${name} in ${image} reports ${reported ?? 'no version'}, not ${version}`,
    {
      remedy: 'put the right image into the registry',
    },
  );
}
