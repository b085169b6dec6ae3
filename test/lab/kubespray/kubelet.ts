import type { Files } from '../files.ts';
import type { NodeSpec } from '../shape.ts';
import { CLUSTER_DNS } from './addons.ts';

/** The kubelet reads none of the files that kubeadm writes for it. */
export function kubeletFiles({ name, address }: NodeSpec): Files {
  return {
    '/etc/systemd/system/kubelet.service': [
      ...['[Unit]', 'After=containerd.service', 'Wants=containerd.service', 'StartLimitIntervalSec=0'],
      ...['[Service]', 'EnvironmentFile=-/etc/kubernetes/kubelet.env', 'Restart=always', 'RestartSec=2'],
      'ExecStart=/usr/local/bin/kubelet $KUBELET_ADDRESS $KUBELET_HOSTNAME $KUBELET_ARGS',
      ...['[Install]', 'WantedBy=multi-user.target'],
    ],
    '/etc/kubernetes/kubelet.env': [
      `KUBELET_ADDRESS="--node-ip=${address}"`,
      `KUBELET_HOSTNAME="--hostname-override=${name}"`,
      'KUBELET_ARGS="--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\',
      '--config=/etc/kubernetes/kubelet-config.yaml \\',
      '--kubeconfig=/etc/kubernetes/kubelet.conf \\',
      ' "',
    ],
    '/etc/kubernetes/kubelet-config.yaml': [
      'apiVersion: kubelet.config.k8s.io/v1beta1',
      'kind: KubeletConfiguration',
      'authentication: { x509: { clientCAFile: /etc/kubernetes/ssl/ca.crt } }',
      'staticPodPath: /etc/kubernetes/manifests',
      'containerRuntimeEndpoint : unix:///var/run/containerd/containerd.sock',
      'cgroupDriver: systemd',
      'maxPods: 77',
      'clusterDomain: cluster.local',
      `clusterDNS: [${CLUSTER_DNS}]`,
      'rotateCertificates: true',
      'failSwapOn: False',
      'imageGCHighThresholdPercent: 100',
      'evictionHard: { imagefs.available: 0%, nodefs.available: 0%, nodefs.inodesFree: 0% }',
    ],
  };
}
