import { join } from 'node:path';
import { run } from '../command.ts';
import { paths, source } from '../layout.ts';
import { cached, entryFor, runInstaller } from './entry.ts';
import { type Image, writeImage } from './image.ts';

export const NGINX = '/usr/sbin/nginx';
export const NGINX_STREAM = '/usr/lib/nginx/modules/ngx_stream_module.so';

/** Now part of libc, but conda-forge's builds still ask for them. */
export const OLDER_LIBRARIES = ['libpthread.so.0', 'libdl.so.2', 'libresolv.so.2'].map(
  (name) => `/usr/lib/x86_64-linux-gnu/${name}`,
);

const NGINX_PACKAGES = ['nginx', 'libnginx-mod-stream'];

/** The nodes' root file system, with nginx and what builds, signs and installs packages. */
export function withExtras(debian: string): Promise<string> {
  const managers = ['dnf', 'dnf-plugins-core', 'zypper', 'rpm', 'cpio'];
  const publishing = ['createrepo-c', 'apt-utils', 'gpg', 'gpg-agent'];
  return withPackages(debian, 'extras', [...managers, ...publishing, ...NGINX_PACKAGES]);
}

/** The nodes' root file system with dnf 5, which only Debian's unstable suite has. */
export function withDnf5(debian: string): Promise<string> {
  return withPackages(debian, 'dnf5', ['--target-release=sid', 'dnf5', 'rpm']);
}

/** The same with Docker, the library that its older releases need, and what the lab's images are made of. */
export function withDocker(debian: string): Promise<string> {
  const docker = ['docker.io', 'docker-cli', 'libdevmapper1.02.1'];
  return withPackages(debian, 'docker', [...docker, 'busybox-static', ...NGINX_PACKAGES]);
}

export function withPackages(debian: string, name: string, packages: string[]): Promise<string> {
  return cached(
    entryFor(`debian-${name}`, 'cache/debian.sh', 'cache/debian-extras.sh', 'cache/extras.ts'),
    (draft) => runInstaller(['bash', source('cache/debian-extras.sh'), debian, draft, ...packages]),
  );
}

/** These files of a root file system, with the libraries that they load, as an image takes them. */
export async function filesFrom(root: string, programs: string[], others: string[] = []) {
  const libraries = (await run(['chroot', root, 'ldd', ...programs])).match(/(?<=\s)\/lib\S+/g) ?? [];
  return Object.fromEntries([...programs, ...others, ...libraries].map((path) => [path, join(root, path)]));
}

/** BusyBox in /bin, under each of its names. */
export async function busyboxOf(root: string): Promise<Pick<Required<Image>, 'files' | 'links'>> {
  const busybox = join(root, 'usr/bin/busybox');
  const applets = (await run([busybox, '--list'])).split('\n').filter((name) => name !== 'busybox');
  return {
    files: { '/bin/busybox': busybox },
    links: Object.fromEntries(applets.map((name) => [`/bin/${name}`, 'busybox'])),
  };
}

/** A folder for the registry to serve, with Debian's nginx. */
export function nginxImage(extras: string): Promise<string> {
  return cached(entryFor('images-nginx', 'cache/extras.ts', 'cache/image.ts'), async (store) => {
    const files = await filesFrom(extras, [NGINX], [NGINX_STREAM, '/etc/passwd', '/etc/group']);
    await writeImage(store, { name: 'nginx', tags: ['1'], files, config: { Entrypoint: [NGINX] } });
  });
}

/** Signed apt and dnf repositories in the mirror, one for each minor, as on pkgs.k8s.io. */
export async function publishPackages(extras: string, versions: string[]): Promise<void> {
  const entry = entryFor(`packages-${versions.join('-')}`, 'cache/packages.sh', 'cache/packaging.sh');
  const repositories = await cached(entry, (draft) =>
    runInstaller(['bash', source('cache/packages.sh'), extras, paths.mirror, draft, ...versions]),
  );
  await run(['ln', '-sfn', repositories, join(paths.mirror, 'pkgs.k8s.io')]);
}
