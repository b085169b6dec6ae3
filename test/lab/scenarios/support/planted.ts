// Conditions on the hosts and in kubeadm's ConfigMaps. None of them disturbs what runs, until something restarts.
import { parse, stringify } from 'yaml';
import type { Lab } from '../../lab.ts';
import { CONTAINERD_CONFIG } from '../../runtime/containerd.ts';

const CLIENT_CERTIFICATE = '/var/lib/kubelet/pki/kubelet-client-current.pem';
const KUBELET_CONFIG = '/var/lib/kubelet/config.yaml';
const FLAGS_FILE = '/etc/default/kubelet';
const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';

const KUBELET_FLAGS = [
  '--network-plugin=cni',
  '--feature-gates=LongGone=true',
  '--max-pods=-1',
  '--fail-swap-on=true',
  '--protect-kernel-defaults',
  '--cpu-manager-policy=static',
  '--hostname-override=renamed',
  '--client-ca-file=/etc/gone.crt',
  '--tls-cert-file=/root/late.pem',
];

function certificate(path: string, until: string) {
  const validity = `-not_before 20200101000000Z -not_after $(date -u -d '${until}' +%Y%m%d%H%M%SZ)`;
  return `openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab ${validity} -keyout /dev/null -out ${path}`;
}

/** Each node's script that plants, and the one that undoes it. The mounts are the node's alone. */
const ON_NODES: Record<string, [string, string]> = {
  cp1: [
    `mkdir -p /etc/kubernetes/tmp; mount -t tmpfs -o size=8m tmpfs /etc/kubernetes/tmp
     cp ${SCHEDULER} ${SCHEDULER}.bak`,
    `umount /etc/kubernetes/tmp; rm ${SCHEDULER}.bak`,
  ],
  w1: [
    `cp ${FLAGS_FILE} /root/flags; echo 'KUBELET_EXTRA_ARGS=${KUBELET_FLAGS.join(' ')}' >${FLAGS_FILE}
     printf 'Filename\\n/swapfile file 1 0 -2\\n' >/root/swaps; mount --bind /root/swaps /proc/swaps
     echo 0 >/root/panic; mount --bind /root/panic /proc/sys/kernel/panic
     ${certificate('/root/late.pem', 'tomorrow')}
     mkdir /var/lib/belay; mount -t tmpfs -o ro tmpfs /var/lib/belay`,
    `mv /root/flags ${FLAGS_FILE}; umount /proc/swaps /proc/sys/kernel/panic /var/lib/belay; rmdir /var/lib/belay`,
  ],
  w2: [
    `cp -pP ${CLIENT_CERTIFICATE} ${KUBELET_CONFIG} /root
     ${certificate('/root/expired.pem', 'yesterday')}; ln -sf /root/expired.pem ${CLIENT_CERTIFICATE}
     printf 'maxPods: 200\\nfeatureGates: {AlsoGone: true}\\n' >>${KUBELET_CONFIG}
     sed -i 's/^clusterDomain: .*/clusterDomain: edited/' ${KUBELET_CONFIG}
     cp ${FLAGS_FILE} /root/flags; echo 'KUBELET_EXTRA_ARGS=--eviction-hard=nodefs.available<99.9%' >${FLAGS_FILE}
     mkdir /var/lib/belay; mount -t tmpfs -o size=2g,nr_inodes=100 tmpfs /var/lib/belay`,
    `mv /root/kubelet-client-current.pem ${CLIENT_CERTIFICATE}; mv /root/config.yaml ${KUBELET_CONFIG}
     mv /root/flags ${FLAGS_FILE}; umount /var/lib/belay; rmdir /var/lib/belay`,
  ],
};

export async function editConfigMap(lab: Lab, name: string, key: string, change: object) {
  const { data } = await lab.get<{ data: Record<string, string> }>('configmap', name, '-n', 'kube-system');
  const store = (text: string | undefined) =>
    lab.kubectl(
      'patch',
      'configmap',
      name,
      '-n',
      'kube-system',
      '--patch',
      JSON.stringify({ data: { [key]: text } }),
    );
  await store(stringify({ ...parse(data[key] ?? ''), ...change }));
  return () => store(data[key]);
}

/** Returns the function that removes them all. */
export async function plantOnHosts(lab: Lab) {
  for (const [name, [plant]] of Object.entries(ON_NODES)) await lab.node(name).run(plant);
  await lab
    .node('w1')
    .run(`cp -p ${CONTAINERD_CONFIG} /root; sed -i '/SystemdCgroup/s/true/false/' ${CONTAINERD_CONFIG}`);
  // Paused, it starts no pod of this image.
  const coreDns = ['deployment/coredns', '--namespace=kube-system'];
  const image = await lab.kubectl(
    'get',
    ...coreDns,
    '--output=jsonpath={.spec.template.spec.containers[0].image}',
  );
  await lab.kubectl('rollout', 'pause', ...coreDns);
  await lab.kubectl('set', 'image', ...coreDns, 'coredns=coredns:v1.6.2-100');
  const undoings = [
    await editConfigMap(lab, 'kubelet-config', 'kubelet', { noSuchField: true }),
    await editConfigMap(lab, 'kubeadm-config', 'ClusterConfiguration', {
      etcd: { local: { dataDir: '/var/lib/etcd', imageTag: '3.6.99-0' } },
      apiServer: {
        extraArgs: [
          { name: 'disable-admission-plugins', value: 'PodSecurityPolicy' },
          { name: 'insecure-port', value: '0' },
        ],
      },
    }),
  ];
  return async () => {
    for (const [name, [, undo]] of Object.entries(ON_NODES)) await lab.node(name).run(undo);
    await lab.node('w1').run(`mv /root/config.toml ${CONTAINERD_CONFIG}`);
    await lab.kubectl('set', 'image', ...coreDns, `coredns=${image}`);
    await lab.kubectl('rollout', 'resume', ...coreDns);
    for (const undo of undoings) await undo();
  };
}
