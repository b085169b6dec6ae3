import type { Cluster } from '../../domain/drivers/cluster.ts';
import { listSome } from '../../domain/format.ts';
import { abortable } from '../abortable.ts';
import { distributionCluster } from '../distributions/cluster.ts';
import type { Gateway } from '../gateway.ts';
import { sharedRead } from '../shared-read.ts';
import { Api, type Timeouts } from './api.ts';
import { readClusterFeatures } from './cluster-features.ts';
import { helmRevisionsOf } from './helm-releases.ts';
import { identityOf, pinnedTo, readClusterUid } from './identity.ts';
import { loadTarget } from './kubeconfig/load.ts';
import { accessBy, type ScriptAccess } from './kubeconfig/sole-context.ts';
import { leasesOf } from './lease.ts';
import { listNodes, nodesOf } from './nodes.ts';
import { objectsOf } from './objects.ts';
import { podsOf } from './pods.ts';
import { preflightQueriesOf } from './preflight/index.ts';
import { probePodsOf } from './probe-pods.ts';
import { publishedCaOf } from './published-ca.ts';
import { readApiService } from './services.ts';
import { Pool } from './wire/pool.ts';
import { accessThrough } from './wire/script-proxy.ts';
import { type Destination, Transport } from './wire/transport.ts';
import { API_NAME, Tunnels } from './wire/tunnels.ts';

export interface KubernetesOptions {
  /** One path, or several joined as in KUBECONFIG. By default KUBECONFIG, ~/.kube/config, or our own pod's. */
  kubeconfig?: string;
  context?: string;
  /** The UID of kube-system. If the cluster has another, every request fails. */
  pinnedUid?: string;
}

export interface KubernetesConnection {
  server: string;
  context?: string;
  /** A cheap view whose calls end with this signal. All views share the same sockets. */
  cluster(signal: AbortSignal): Cluster;
  /** For a hook or a health gate's command. */
  accessForScript(signal: AbortSignal): Promise<ScriptAccess>;
  close(): void;
}

const TIMEOUTS: Timeouts = { requestMs: 15_000, pageMs: 60_000, pluginMs: 30_000 };

/** Reads the kubeconfig, and throws `bad-input` if it is unfit. Makes no request. */
export function connectKubernetes(options: KubernetesOptions, timeouts = TIMEOUTS): KubernetesConnection {
  const target = loadTarget(options);
  const destination = { ...target, url: target.server, agents: new Pool(target) };
  const connection = connectTo(destination, () => target.clusterName, options.pinnedUid, timeouts);
  return {
    ...connection,
    context: target.context,
    accessForScript: () => Promise.resolve(accessBy(target.sole)),
  };
}

/** Connects through SSH to whichever control-plane machine answers, as the administrator. */
export function connectThrough(
  gateways: Gateway[],
  pinnedUid?: string,
  timeouts = TIMEOUTS,
): KubernetesConnection {
  const agents = new Tunnels(gateways);
  const server = `the API on ${listSome(
    gateways.map(({ name }) => name),
    3,
  )}`;
  const destination = { url: `https://${API_NAME}`, server, user: {}, agents };
  const connection = connectTo(destination, () => agents.clusterName ?? '', pinnedUid, timeouts);
  return { ...connection, accessForScript: (signal) => accessThrough(agents, signal) };
}

function connectTo(
  destination: Destination & { ca?: string },
  clusterName: () => string,
  pinnedUid: string | undefined,
  timeouts: Timeouts,
): Omit<KubernetesConnection, 'accessForScript'> {
  const transport = new Transport(destination, timeouts.pluginMs);
  const checkPin = pinnedTo(pinnedUid, destination.server);
  const apiUntil = (signal: AbortSignal): Api => {
    const unpinned = new Api(transport, timeouts, signal);
    return new Api(transport, timeouts, signal, () => checkPin(unpinned));
  };
  // Each node that waits for a disruption slot lists all nodes, which in a large cluster is tens of megabytes.
  const closing = new AbortController();
  const listForAll = sharedRead(() => listNodes(apiUntil(closing.signal)));

  return {
    server: destination.server,
    cluster(signal) {
      const api = apiUntil(signal);
      return {
        identify: async () => identityOf(await readClusterUid(api), clusterName()),
        ...distributionCluster(api),
        apiService: () => readApiService(api),
        features: () => readClusterFeatures(api),
        nodes: { ...nodesOf(api), list: async () => [...(await abortable(signal, listForAll()))] },
        pods: podsOf(api),
        probePods: probePodsOf(api),
        lease: leasesOf(api),
        preflight: preflightQueriesOf(api),
        objects: objectsOf(api),
        publishedCa: publishedCaOf(api, (destination.ca ?? '') + (destination.user.certificate?.cert ?? '')),
        helmRevisions: helmRevisionsOf(api),
      };
    },
    close() {
      closing.abort();
      transport.close();
    },
  };
}
