// The lab has no kube-proxy and no CoreDNS. These stand in for them, one Service at a time.
import { readFile } from 'node:fs/promises';
import type { V1Service } from '@kubernetes/client-node';
import type { Lab } from '../lab.ts';
import { source } from '../layout.ts';
import type { LabNode } from '../node.ts';
import { waitFor } from '../wait.ts';
import { runDaemonSet } from './daemon-sets.ts';

/** What kubeadm tells each kubelet. */
export const CLUSTER_DNS = '10.96.0.10';
export const WEB_PORT = 8080;

const SCRIPT = '/etc/lab-route-service.sh';
const RBAC = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'lab-route-services' } };
const NODES_WATCH_ENDPOINTS = [
  {
    ...RBAC,
    kind: 'ClusterRole',
    rules: [{ apiGroups: [''], resources: ['endpoints'], verbs: ['get', 'list', 'watch'] }],
  },
  {
    ...RBAC,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: RBAC.metadata.name },
    subjects: [{ kind: 'Group', name: 'system:nodes' }],
  },
];

/**
 * Makes a ClusterIP Service work from every node and pod, and returns its address. The rules follow its
 * endpoints and come back after a reboot. It needs a ready endpoint, and numbers as its target ports.
 */
export async function routeService(lab: Lab, name: string, namespace = 'default'): Promise<string> {
  const { spec } = await lab.get<V1Service>('service', name, `--namespace=${namespace}`);
  const address = spec?.clusterIP;
  if (!address || address === 'None' || !spec.ports?.every((port) => typeof port.targetPort === 'number')) {
    throw new Error(`Service ${namespace}/${name} needs a cluster IP, and numbers as its target ports.`);
  }
  const ports = spec.ports.map((each) =>
    [each.protocol?.toLowerCase(), each.port, each.targetPort].join(':'),
  );
  const chain = `LAB-${address}`;
  const unit = `lab-route-${namespace}-${name}.service`;
  const script = await readFile(source('workloads/route-service.sh'), 'utf8');

  const route = async (node: LabNode) => {
    await node.write({
      [SCRIPT]: [script],
      [`/etc/systemd/system/${unit}`]: [
        '[Service]',
        `ExecStart=/bin/bash ${[SCRIPT, chain, namespace, name, address, node.podSubnet, ...ports].join(' ')}`,
        'Restart=always',
        'RestartSec=3',
        '[Install]',
        'WantedBy=multi-user.target',
      ],
    });
    await node.run(`systemctl enable ${unit}; systemctl restart ${unit}`);
    await waitFor(`${node.name} to route ${namespace}/${name}`, async () =>
      (await node.run(`iptables --wait --table nat --list-rules ${chain}`)).includes('DNAT'),
    );
  };
  await lab.apply(NODES_WATCH_ENDPOINTS);
  await Promise.all(lab.nodes.map(route));
  return address;
}

/** A web server on every node, behind a Service in "default" with port 80. Returns the Service's address. */
export async function startWebService(lab: Lab, name = 'web'): Promise<string> {
  const ports = [{ port: 80, targetPort: WEB_PORT }];
  await lab.apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { selector: { app: name }, ports },
  });
  await runDaemonSet(lab, {
    name,
    container: {
      args: ['serve', String(WEB_PORT)],
      ports: [{ containerPort: WEB_PORT }],
      readinessProbe: { httpGet: { port: WEB_PORT }, periodSeconds: 2 },
    },
  });
  return routeService(lab, name);
}

/** The Service "kube-dns", over UDP only. Every name resolves to 10.96.0.1. */
export async function startClusterDns(lab: Lab): Promise<string> {
  const metadata = { name: 'kube-dns', namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } };
  const ports = [{ name: 'dns', protocol: 'UDP', port: 53, targetPort: 53 }];
  const spec = { clusterIP: CLUSTER_DNS, selector: metadata.labels, ports };
  await lab.apply({ apiVersion: 'v1', kind: 'Service', metadata, spec });
  await runDaemonSet(lab, {
    ...metadata,
    container: {
      args: ['dns'],
      ports: [{ protocol: 'UDP', containerPort: 53 }],
      securityContext: { runAsUser: 0 },
    },
  });
  return routeService(lab, metadata.name, metadata.namespace);
}
