import { PAUSE_TAG } from '../cache/supplies.ts';
import type { Files } from '../files.ts';
import { releaseFiles } from '../layout.ts';
import type { LabNode } from '../node.ts';
import { REGISTRY } from '../shape.ts';
import { RUNC } from './choice.ts';

export const CONTAINERD_CONFIG = '/etc/containerd/config.toml';

const CRI = 'plugins."io.containerd.grpc.v1.cri"';

export const CONTAINERD_FILES: Files = {
  [`/etc/containerd/certs.d/${REGISTRY}/hosts.toml`]: [
    `server = "http://${REGISTRY}"`,
    `[host."http://${REGISTRY}"]`,
  ],
  [CONTAINERD_CONFIG]: [
    'version = 2',
    `[${CRI}]`,
    `sandbox_image = "${REGISTRY}/pause:${PAUSE_TAG}"`,
    // Lowering a score takes CAP_SYS_RESOURCE, which root in a sandboxed host may not have.
    'restrict_oom_score_adj = true',
    // A node shares the host's kernel, and must load no profile into it.
    'disable_apparmor = true',
    `[${CRI}.cni]`,
    'bin_dir = "/usr/lib/cni"',
    `[${CRI}.registry]`,
    'config_path = "/etc/containerd/certs.d"',
    `[${CRI}.containerd.runtimes.runc]`,
    'runtime_type = "io.containerd.runc.v2"',
    `[${CRI}.containerd.runtimes.runc.options]`,
    'SystemdCgroup = true',
  ],
};

const UNIT = [
  '[Unit]',
  'Description=containerd container runtime',
  'After=network.target dbus.service',
  '[Service]',
  'ExecStart=/usr/local/bin/containerd',
  'Type=notify',
  'Delegate=yes',
  'KillMode=process',
  'Restart=always',
  'RestartSec=5',
  'TasksMax=infinity',
  '[Install]',
  'WantedBy=multi-user.target',
];

export async function installContainerd(node: LabNode, version: string): Promise<void> {
  await node.write({ ...CONTAINERD_FILES, '/etc/systemd/system/containerd.service': UNIT });
  await node.withCopyOf(releaseFiles.containerd(version), (archive) => `tar -xzf ${archive} -C /usr/local`);
  await node.withCopyOf(releaseFiles.runc(RUNC.older), (runc) => `install ${runc} /usr/local/bin/runc`);
}
