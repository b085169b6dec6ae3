import type { LabNode } from './node.ts';
import { MIRROR_URL } from './shape.ts';

export type Manager = 'apt' | 'dnf' | 'zypper';

const REPOSITORIES = `${MIRROR_URL}/pkgs.k8s.io`;

/** Where each manager has the repository of this name. */
export const SOURCES: Record<Manager, (name: string) => string> = {
  apt: (name) => `/etc/apt/sources.list.d/${name}.list`,
  dnf: (name) => `/etc/yum.repos.d/${name}.repo`,
  zypper: (name) => `/etc/zypp/repos.d/${name}.repo`,
};

/** A script that adds a repository, installs these packages of it, and pins them as Kubernetes' instructions say. */
export function installWith(
  manager: Manager,
  name: string,
  url: string,
  key: string,
  packages: string,
): string {
  const source = SOURCES[manager](name);
  const repository = `printf '%s\\n' '[${name}]' name=${name} baseurl=${url}/rpm/ gpgcheck=1`;
  const names = packages.replace(/-\d\S*/g, '');
  return {
    apt: `
      curl --fail --silent --output /etc/apt/keyrings/${name}.asc ${key}
      echo 'deb [signed-by=/etc/apt/keyrings/${name}.asc] ${url}/deb/ /' >${source}
      apt-get update -o Acquire::Retries=0
      apt-get install --yes --no-upgrade -o DPkg::Options::=--force-confold ${packages}
      apt-mark hold ${names}`,
    dnf: `
      # Debian turns on plugins that Red Hat's systems do not have.
      rm -f /usr/lib/python3/dist-packages/dnf-plugins/{local,system_upgrade}.py /etc/dnf/libdnf5-plugins/local.conf
      ${repository} gpgkey=${key} 'exclude=${names} cri-tools' >${source}
      dnf=$(command -v dnf5 || echo dnf)
      $dnf install --assumeyes --setopt=disable_excludes=${name} ${packages}
      $dnf versionlock add --setopt=disable_excludes=${name} ${names}`,
    zypper: `
      mkdir -p /etc/zypp/repos.d
      ${repository} repo_gpgcheck=0 pkg_gpgcheck=1 >${source}
      rpm --import ${key}
      zypper --non-interactive install ${packages}
      zypper addlock ${names}`,
  }[manager];
}

/** Swaps a fresh node's plain files for packages. */
export async function installFromPackages(node: LabNode, manager: Manager, version: string): Promise<void> {
  const repository = `${REPOSITORIES}/core:/stable:/v${version.replace(/\.\d+$/, '')}`;
  await node.run(`
    systemctl disable --now kubelet; rm /usr/local/bin/kube* /etc/systemd/system/kubelet.service
    cp /etc/default/kubelet /tmp/flags
    ${installWith(manager, 'kubernetes', repository, `${REPOSITORIES}/Release.key`, 'kubelet kubeadm kubectl')}
    mv /tmp/flags /etc/default/kubelet
    systemctl enable kubelet; rm /var/log/kubelet-after-package`);
}
