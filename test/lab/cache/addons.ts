import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../command.ts';
import { requireMicromamba } from '../host.ts';
import { paths } from '../layout.ts';
import { cached, entryFor, runInstaller, scratchFolder } from './entry.ts';
import { filesFrom, OLDER_LIBRARIES } from './extras.ts';
import { writeImage } from './image.ts';

/** The only release that conda-forge has. The registry serves it under every tag. */
const CORE_DNS_VERSION = '1.8.4';
export const KUBESPRAY_CORE_DNS_TAG = 'v1.11.1';

/** In the registry, an image that exits at once in the place of either addon. */
export const FAILING_ADDON = 'failing-addon:1';

const FALSE = '/usr/bin/false';
const IPTABLES = '/usr/sbin/xtables-nft-multi';
const CONNTRACK = '/usr/sbin/conntrack';
const EXTENSIONS = '/usr/lib/x86_64-linux-gnu/xtables';

/** A store for the registry with the images of kube-proxy and CoreDNS that this version's kubeadm installs. */
export function addonImages(version: string, binaries: string, debian: string): Promise<string> {
  return cached(entryFor(`images-addons-${version}`, 'cache/addons.ts', 'cache/image.ts'), async (store) => {
    // It has no modprobe, so it loads no module into the host's kernel.
    const tools = [IPTABLES, CONNTRACK, `${EXTENSIONS}/libxt_statistic.so`];
    await writeImage(store, {
      name: 'kube-proxy',
      tags: [`v${version}`],
      files: {
        '/usr/local/bin/kube-proxy': join(binaries, 'kube-proxy'),
        ...(await filesFrom(debian, tools, [EXTENSIONS, ...OLDER_LIBRARIES])),
      },
      links: Object.fromEntries(
        ['iptables', 'iptables-save', 'iptables-restore'].map((name) => [`/usr/sbin/${name}`, IPTABLES]),
      ),
      config: { Env: ['PATH=/usr/local/bin:/usr/sbin'] },
    });
    await writeImage(store, {
      name: 'coredns',
      tags: [await coreDnsTag(version, binaries), KUBESPRAY_CORE_DNS_TAG],
      files: { '/coredns': await coreDns() },
      config: { Entrypoint: ['/coredns'] },
    });
    await writeImage(store, {
      name: 'failing-addon',
      tags: ['1'],
      files: await filesFrom(debian, [FALSE]),
      links: { '/usr/local/bin/kube-proxy': FALSE },
      config: { Entrypoint: [FALSE] },
    });
  });
}

export async function coreDnsTag(version: string, binaries = paths.release(version)): Promise<string> {
  const list = ['config', 'images', 'list', `--kubernetes-version=v${version}`];
  const images = await run([join(binaries, 'kubeadm'), ...list]);
  const [, tag] = /coredns:(\S+)/.exec(images) ?? [];
  if (!tag) throw new Error(`kubeadm ${version} names no image of CoreDNS:\n${images}`);
  return tag;
}

async function coreDns(): Promise<string> {
  const folder = await cached(join(paths.cache, `coredns-${CORE_DNS_VERSION}`), async (draft) => {
    requireMicromamba();
    const prefix = join(await scratchFolder(), 'env');
    const spec = `coredns==${CORE_DNS_VERSION}`;
    await runInstaller(['micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', spec]);
    await copyFile(join(prefix, 'bin/coredns'), join(draft, 'coredns'));
  });
  return join(folder, 'coredns');
}
