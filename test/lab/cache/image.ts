import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { cp, mkdir, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { run } from '../command.ts';
import { scratchFolder } from './entry.ts';

export interface Image {
  name: string;
  tags: string[];
  /** Where each file goes in the image, and where it is on the host. */
  files: Record<string, string>;
  config?: { Entrypoint?: string[]; User?: string };
}

/** Writes a one-layer OCI image into `store`, laid out as registry.ts serves it. */
export async function writeImage(store: string, image: Image): Promise<void> {
  const scratch = await scratchFolder();
  const blobs = join(store, image.name, 'blobs');
  const manifests = join(store, image.name, 'manifests');
  await mkdir(blobs, { recursive: true });
  await mkdir(manifests);

  for (const [inImage, onHost] of Object.entries(image.files)) {
    await cp(onHost, join(scratch, 'root', inImage), { dereference: true });
  }
  // Not compressed: the link to the nodes is free, and processor time is not.
  await run(['tar', '--create', '--mode=a+rX', '--file', 'layer', '--directory', 'root', '.'], {
    cwd: scratch,
  });
  const layer = await fileByDigest(join(scratch, 'layer'), blobs, 'layer.v1.tar');

  const settings = {
    os: 'linux',
    architecture: 'amd64',
    config: { Env: ['PATH=/usr/local/bin'], ...image.config },
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  };
  await writeFile(join(scratch, 'config'), JSON.stringify(settings));
  const config = await fileByDigest(join(scratch, 'config'), blobs, 'config.v1+json');

  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [layer] });
  const digest = `sha256:${createHash('sha256').update(manifest).digest('hex')}`;
  for (const reference of [digest, ...image.tags]) await writeFile(join(manifests, reference), manifest);
}

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

async function fileByDigest(file: string, blobs: string, kind: string) {
  const digest = `sha256:${await sha256Of(file)}`;
  const { size } = await stat(file);
  await rename(file, join(blobs, digest));
  return { mediaType: `application/vnd.oci.image.${kind}`, digest, size };
}
