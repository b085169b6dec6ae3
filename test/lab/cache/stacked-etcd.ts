import { cp } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { releaseFiles } from '../layout.ts';
import { givenPrograms } from './bundles.ts';
import { writeChecksum } from './checksum.ts';
import { cached, entryFor, scratchFolder } from './entry.ts';
import { ETCD } from './etcd-releases.ts';
import { writeImage } from './image.ts';
import { pack, publish } from './runtime-releases.ts';
import { cLibrary } from './supplies.ts';

/** A store for the registry with the image of this etcd. A version that is not Debian's also goes in the mirror. */
export async function etcdImage(version: string, debian: string): Promise<string> {
  const isDebians = version === ETCD.older;
  const programs = isDebians ? join(debian, 'usr/bin') : givenPrograms('etcd', version);
  if (!programs)
    throw new Error(`etcd ${version} needs BELAY_LAB_BUNDLES to name a folder that has etcd-${version}.`);
  if (!isDebians) await publishRelease(version, programs);

  // Kubernetes' image of etcd 3.6.4 has no etcdutl.
  const names = isDebians ? ['etcd', 'etcdctl', 'etcdutl'] : ['etcd', 'etcdctl'];
  const files = Object.fromEntries(names.map((name) => [`/usr/local/bin/${name}`, join(programs, name)]));
  return cached(entryFor(`images-etcd-${version}`, 'cache/stacked-etcd.ts', 'cache/image.ts'), (store) =>
    writeImage(store, { name: 'etcd', tags: [`${version}-0`], files: { ...files, ...cLibrary(debian) } }),
  );
}

function publishRelease(version: string, programs: string): Promise<string> {
  return publish(releaseFiles.etcd(version), async (archive) => {
    const [scratch, folder] = [await scratchFolder(), basename(archive, '.tar.gz')];
    await cp(programs, join(scratch, folder), { recursive: true });
    await pack(archive, scratch, folder);
    await writeChecksum(archive, join(dirname(archive), 'SHA256SUMS'));
  });
}
