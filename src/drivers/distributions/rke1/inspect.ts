import { isIPv6 } from 'node:net';
import { z } from 'zod';
import { flagIn } from '../../../domain/distributions/rke1/hop.ts';
import { JUDGED_FLAGS, SIDEKICK, type Container } from '../../../domain/distributions/rke1/release.ts';
import { parseJson } from '../../../domain/json.ts';
import type { Remote } from '../../host/remote.ts';
import { decoded, lines } from '../../host/shapes.ts';
import { INSPECTED, type Inspected } from './definition.ts';

const OLD = 'belay-old-';
const TOOLS = '/opt/rke-tools';

const LISTED = z.object({ containers: decoded.transform(parseJson).pipe(z.array(INSPECTED)).default([]) });

export interface Found {
  container: Container;
  /** The renamed old container, if an interrupted job has not yet created the new one. */
  inspected: Inspected;
}

/** None while Docker gives no answer. */
export async function findContainers(remote: Remote): Promise<Found[]> {
  const { containers } = await remote.ask(['inspect_containers'], LISTED);
  const rkes = containers.filter(({ Config }) => 'io.rancher.rke.container.name' in Config.Labels);
  const present = rkes.filter(({ Name }) => !rkes.some((other) => OLD + other.Name === Name));
  const probes = present.filter(isRunning).flatMap(probeOf);
  const { answers } = await remote.ask(['containers_answering', ...probes], z.object({ answers: lines }));
  const tools = toolsOf(present.find(({ Name }) => Name === SIDEKICK));

  return present.map((inspected) => {
    const { Name, Config, State, Args } = inspected;
    const flags = JUDGED_FLAGS.map((flag) => [flag, flagIn(Args, flag)] as const);
    const container = {
      name: Name.replace(OLD, ''),
      image: Config.Image,
      instance: isRunning(inspected) ? State.StartedAt : undefined,
      healthy: isRunning(inspected) && (probeOf(inspected).length === 0 || answers.includes(Name)),
      hasOldTools: (toolsOf(inspected) ?? tools) !== tools,
      flags: Object.fromEntries(flags.filter(([, value]) => value !== undefined)),
    };
    return { container, inspected };
  });
}

function isRunning({ Name, State }: Inspected): boolean {
  return State.Status === 'running' && !Name.startsWith(OLD);
}

function toolsOf(container: Inspected | undefined): string | undefined {
  return container?.Mounts.find(({ Destination }) => Destination === TOOLS)?.Source;
}

/** The four arguments for `containers_answering`, or none. The proof checks the kubelet, and with it nginx-proxy. */
function probeOf({ Name, Args, State }: Inspected): string[] {
  const flag = (name: string): string | undefined => flagIn(Args, name);
  const credentials = (...names: string[]): string[] =>
    names.map((name) => (flag(name) ? `/proc/${State.Pid}/root${flag(name) ?? ''}` : ''));
  const secure = (port: number, path: string): string =>
    `https://${reachable(flag('bind-address'))}:${flag('secure-port') ?? port}${path}`;

  switch (Name) {
    case 'etcd':
      return [
        Name,
        `${flag('advertise-client-urls')?.split(',')[0] ?? ''}/health`,
        ...credentials('cert-file', 'key-file'),
      ];
    case 'kube-apiserver':
      // RKE's API server refuses anonymous requests.
      return [
        Name,
        secure(6443, '/readyz'),
        ...credentials('kubelet-client-certificate', 'kubelet-client-key'),
      ];
    case 'kube-controller-manager':
      return [Name, secure(10257, '/healthz'), '', ''];
    case 'kube-scheduler':
      return [Name, secure(10259, '/healthz'), '', ''];
    case 'kube-proxy': {
      const bound = flag('healthz-bind-address') ?? '';
      const [, host = bound, port = '10256'] =
        (isIPv6(bound) ? null : /^\[?(.*?)\]?:(\d+)$/.exec(bound)) ?? [];
      return [Name, `http://${reachable(host)}:${port}/healthz`, '', ''];
    }
    default:
      return [];
  }
}

function reachable(bindAddress = ''): string {
  if (['', '0.0.0.0', '::'].includes(bindAddress)) return '127.0.0.1';
  return isIPv6(bindAddress) ? `[${bindAddress}]` : bindAddress;
}
