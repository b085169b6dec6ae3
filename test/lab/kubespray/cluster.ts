// A look-alike of what Kubespray 2.30 builds. Kubespray itself does not run here.
import semver from 'semver';
import { balancerConfig } from '../balancer.ts';
import { formCluster } from '../kubeadm.ts';
import type { LabNode } from '../node.ts';
import { step } from '../progress.ts';
import { settleAll } from '../settle.ts';
import type { Shape } from '../shape.ts';
import { CORE_DNS, NGINX_PROXY } from './addons.ts';
import { ETCD_CERTS, formEtcd } from './etcd.ts';
import { kubeletFiles } from './kubelet.ts';

export const KUBEADM_CONFIG = '/etc/kubernetes/kubeadm-config.yaml';
export const PATCHES = '/etc/kubernetes/patches';

export async function formKubesprayCluster(machines: LabNode[], shape: Shape, etcd: string): Promise<void> {
  const { version } = shape;
  const members = machines.filter(({ role }) => role !== 'worker');
  const nodes = machines.filter(({ role }) => role !== 'etcd');
  const [first, ...others] = nodes as [LabNode, ...LabNode[]];
  await step('start etcd', () => formEtcd(members, etcd));
  await settleAll(machines.map(prepare));

  const extraArgs = semver.gte(version, '1.31.0')
    ? [{ name: 'event-ttl', value: '2h' }]
    : { 'event-ttl': '2h' };
  const external = {
    endpoints: members.map(({ address }) => `https://${address}:2379`),
    caFile: `${ETCD_CERTS}/ca.pem`,
    certFile: `${ETCD_CERTS}/node-${first.name}.pem`,
    keyFile: `${ETCD_CERTS}/node-${first.name}-key.pem`,
  };
  const cluster = {
    clusterName: 'cluster.local',
    certificatesDir: '/etc/kubernetes/ssl',
    etcd: { external },
    apiServer: { certSANs: ['localhost', '127.0.0.1'], extraArgs },
    networking: { podSubnet: '10.78.0.0/16' },
  };
  await formCluster(first, others, shape, {
    configFile: KUBEADM_CONFIG,
    cluster,
    patches: PATCHES,
    hasOwnDns: true,
  });

  await step('add the balancers and addons', async () => {
    await settleAll(nodes.map((node) => reachApiLocally(node, nodes)));
    await first.run(`
      kubectl --namespace kube-system get configmap kube-proxy --output yaml |
        sed 's,server: .*,server: https://127.0.0.1:6443,' | kubectl replace --filename -
      kubectl --namespace kube-system delete pods --selector k8s-app=kube-proxy`);
    await first.run('kubectl create --filename -', {
      stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: CORE_DNS }),
    });
    await first.run('kubectl --namespace kube-system rollout status daemonset/kube-proxy deployment/coredns');
  });
}

async function prepare(machine: LabNode): Promise<void> {
  if (machine.role === 'etcd') {
    await machine.run(`
      systemctl disable --now kubelet containerd
      dpkg --purge containerd runc
      rm /usr/local/bin/kube* /etc/systemd/system/kubelet.service
      systemctl daemon-reload`);
    return;
  }
  await machine.write(kubeletFiles(machine));
  await machine.run(`
    useradd --system kube
    mkdir /etc/kubernetes/ssl; ln -s /etc/kubernetes/ssl /etc/kubernetes/pki
    chown kube /etc/kubernetes; chmod 600 /etc/kubernetes/kubelet.env
    systemctl daemon-reload`);
  if (machine.role === 'worker') await machine.run('rm /usr/local/bin/kubectl');
  else
    await machine.write({
      [`${PATCHES}/kube-scheduler0+strategic.yaml`]: ['metadata: { annotations: { lab: patched } }'],
    });
}

async function reachApiLocally(node: LabNode, nodes: LabNode[]): Promise<void> {
  if (node.role === 'worker') {
    await node.write({
      '/etc/nginx/nginx.conf': balancerConfig('127.0.0.1:6443', nodes, { pid: '/nginx.pid' }),
      '/etc/kubernetes/manifests/nginx-proxy.yml': [JSON.stringify(NGINX_PROXY)],
    });
  }
  const server = node.role === 'worker' ? 'localhost' : '127.0.0.1';
  await node.run(`
    sed -i 's,server: .*,server: https://${server}:6443,' /etc/kubernetes/*.conf
    [ ! -f /etc/kubernetes/admin.conf ] || install -D -m 600 /etc/kubernetes/admin.conf /root/.kube/config
    systemctl restart kubelet`);
}
