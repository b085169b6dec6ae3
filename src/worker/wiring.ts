import { homePath } from '../config/home.ts';
import { type Inventory, inventoryOf } from '../config/inventory/index.ts';
import type { InputProblem } from '../config/problems.ts';
import { readSecret } from '../config/secrets.ts';
import { Router } from '../config/ssh/router.ts';
import type { ListedHost, OpenDrivers } from '../domain/drivers/index.ts';
import { BelayError } from '../domain/errors.ts';
import type { NodeRef } from '../domain/facts/cluster.ts';
import type { Access } from '../domain/spec.ts';
import { AddonFiles } from '../drivers/addons/files.ts';
import { addonToolsOf } from '../drivers/addons/tools.ts';
import { ArtifactCache } from '../drivers/artifacts/cache.ts';
import { distributionDrivers } from '../drivers/distributions/index.ts';
import { snapshotCopiesIn } from '../drivers/etcd-snapshot-copies.ts';
import type { Gateway } from '../drivers/gateway.ts';
import { gatewayOver } from '../drivers/host/gateway.ts';
import { hostOver } from '../drivers/host/host.ts';
import { integrationsOf, type IntegrationOptions } from '../drivers/integrations/integrations.ts';
import { connectKubernetes, connectThrough } from '../drivers/kubernetes/connect.ts';
import { TUNNEL_CONTEXT } from '../drivers/kubernetes/wire/script-proxy.ts';
import type { Shell, Tunnel } from '../drivers/shell.ts';
import { sshPoolFor } from './ssh-pool.ts';

export interface ConnectedDrivers {
  open: OpenDrivers;
  /** Where the API is reached. */
  server: string;
  /** The kubeconfig context in use, if a kubeconfig is. */
  context: string | undefined;
  /** What was ignored in the inventory. */
  warnings: InputProblem[];
  close(): Promise<void>;
}

/** Builds the real drivers from the access settings. It reads local files and the inventory, and makes no request. */
export async function connectDrivers(access: Access, pinnedUid?: string): Promise<ConnectedDrivers> {
  const { context, mirror, checksums, keysStayOnNodes } = access;
  const inventory = await inventoryOf(access);
  const kubeconfig = access.kubeconfig ?? inventory?.kubeconfig;
  const router = new Router(access, inventory);
  const ssh = sshPoolFor(access);
  const shellOf = (node: NodeRef): Shell & Tunnel => ssh.shell(router.routeTo(node));
  // Check each host's SSH key now, so an unusable key fails at the start and not at its node's visit.
  for (const { name } of inventory?.hosts ?? []) shellOf({ name, address: name });

  const kubernetes =
    inventory && (kubeconfig ?? context) === undefined
      ? connectThrough(gatewaysOf(inventory, shellOf, keysStayOnNodes), pinnedUid)
      : connectKubernetes({ kubeconfig, context, pinnedUid });
  const downloads = new ArtifactCache({ directory: homePath('cache', 'downloads'), mirror, checksums });
  const files = new AddonFiles();
  const snapshots = homePath('snapshots');
  const listedHosts = inventory && listedHostsOf(inventory);
  const integrations: IntegrationOptions = {
    readSecret,
    secrets: [access.sshPassphrase, access.sudoPassword, { variable: 'TEMPORAL_API_KEY' }].flatMap(
      (each) => each ?? [],
    ),
    variables: { BELAY_CONTEXT: kubernetes.context ?? TUNNEL_CONTEXT },
    withheld: access.withheldVariables,
    accessForScript: (signal) => kubernetes.accessForScript(signal),
  };

  return {
    open: (signal) => ({
      cluster: kubernetes.cluster(signal),
      artifacts: downloads.artifacts(signal),
      integrations: integrationsOf(integrations, signal),
      addons: addonToolsOf(
        {
          files,
          mirror: mirror === undefined ? undefined : downloads.artifacts(signal),
          accessForScript: integrations.accessForScript,
        },
        signal,
      ),
      snapshotCopies: snapshotCopiesIn(snapshots),
      listedHosts,
      ...distributionDrivers(access, inventory),
      host: (node, use) =>
        hostOver(shellOf(node), signal, snapshots, { batches: use === 'inspect', keysStayOnNodes }),
    }),
    server: kubernetes.server,
    context: kubernetes.context,
    warnings: inventory?.warnings ?? [],
    async close() {
      kubernetes.close();
      ssh.close();
      await downloads.close();
    },
  };
}

function gatewaysOf(
  { hosts }: Inventory,
  shellOf: (node: NodeRef) => Shell & Tunnel,
  keysStayOnNodes?: boolean,
): Gateway[] {
  const controlPlanes = hosts.filter(({ roles }) => roles.includes('control-plane'));
  if (controlPlanes.length === 0) {
    throw new BelayError('bad-input', 'the inventory has no control-plane host to reach the API through', {
      remedy: 'List the control-plane machines too, or pass --kubeconfig as well.',
    });
  }
  return controlPlanes.map(({ name }) =>
    gatewayOver(name, shellOf({ name, address: name }), keysStayOnNodes),
  );
}

function listedHostsOf({ hosts, groups, staticContainerd }: Inventory): ListedHost[] {
  return hosts.map(({ name, address, roles }) => ({
    name,
    address,
    groups: groups?.get(name),
    runsControlPlane: roles.includes('control-plane'),
    runsEtcd: roles.includes('etcd'),
    isEtcdOnly: roles.every((role) => role === 'etcd'),
    wantsStaticContainerd: staticContainerd?.has(name),
  }));
}
