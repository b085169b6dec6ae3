import { COREFILE } from '../addons.ts';
import { KUBESPRAY_CORE_DNS_TAG } from '../cache/addons.ts';
import { REGISTRY } from '../shape.ts';

export const CLUSTER_DNS = '10.96.0.3';

const RBAC = 'rbac.authorization.k8s.io';
const role = { kind: 'ClusterRole', name: 'system:coredns' };
const metadata = { name: 'coredns', namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } };

/** Objects with the names of CoreDNS's, which differ from kubeadm's. */
export const CORE_DNS = [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
  {
    apiVersion: `${RBAC}/v1`,
    kind: role.kind,
    metadata: { name: role.name },
    rules: [
      {
        apiGroups: ['', 'discovery.k8s.io'],
        resources: ['endpoints', 'endpointslices', 'services', 'pods', 'namespaces'],
        verbs: ['list', 'watch'],
      },
    ],
  },
  {
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name: role.name },
    roleRef: { apiGroup: RBAC, ...role },
    subjects: [{ kind: 'ServiceAccount', name: metadata.name, namespace: metadata.namespace }],
  },
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata,
    data: { Corefile: COREFILE.replace('errors', 'errors\n    cache 17') },
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { clusterIP: CLUSTER_DNS, selector: metadata.labels, ports: [{ port: 53, protocol: 'UDP' }] },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      selector: { matchLabels: metadata.labels },
      template: {
        metadata: { labels: metadata.labels, annotations: { createdby: 'kubespray' } },
        spec: {
          tolerations: [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }],
          serviceAccountName: metadata.name,
          dnsPolicy: 'Default',
          containers: [
            {
              name: 'coredns',
              image: `${REGISTRY}/coredns:${KUBESPRAY_CORE_DNS_TAG}`,
              args: ['-conf', '/etc/coredns/Corefile'],
              readinessProbe: { httpGet: { path: '/ready', port: 8181 }, periodSeconds: 2 },
              volumeMounts: [{ name: 'config-volume', mountPath: '/etc/coredns' }],
            },
          ],
          volumes: [{ name: 'config-volume', configMap: { name: metadata.name } }],
        },
      },
    },
  },
];

export const NGINX_PROXY = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'nginx-proxy', namespace: 'kube-system' },
  spec: {
    hostNetwork: true,
    containers: [
      {
        name: 'nginx-proxy',
        image: `${REGISTRY}/nginx:1`,
        volumeMounts: [{ name: 'config', mountPath: '/etc/nginx' }],
      },
    ],
    volumes: [{ name: 'config', hostPath: { path: '/etc/nginx' } }],
  },
};
