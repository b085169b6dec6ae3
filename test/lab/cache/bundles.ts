// What neither Debian nor conda-forge has comes from a folder of the user's.
import { existsSync, readdirSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { releaseFiles } from '../layout.ts';
import { writeChecksum } from './checksum.ts';

/** Whether BELAY_LAB_BUNDLES has the bundle of each of these versions. */
export function hasCrioBundles(...versions: string[]): boolean {
  const given = givenVersions();
  return versions.every((version) => given.includes(version));
}

/** The program, if BELAY_LAB_BUNDLES has it. */
export function criDockerd(): string | undefined {
  const program = join(givenFolder(), 'cri-dockerd');
  return givenFolder() && existsSync(program) ? program : undefined;
}

/** The folder of that release's programs, if BELAY_LAB_BUNDLES has it. */
export function givenPrograms(project: 'kubernetes' | 'etcd', version: string): string | undefined {
  const folder = join(givenFolder(), `${project}-${version}`);
  return givenFolder() && existsSync(folder) ? folder : undefined;
}

export function requireCrioBundle(version: string): void {
  if (hasCrioBundles(version)) return;
  const name = basename(releaseFiles.crio(version));
  throw new Error(`CRI-O ${version} needs BELAY_LAB_BUNDLES to name a folder that has ${name}.`);
}

/** Done anew each time, because the folder's files may change under the same names. */
export async function publishCrioBundles(): Promise<void> {
  const published = dirname(releaseFiles.crio(''));
  await rm(published, { recursive: true, force: true });
  await mkdir(published, { recursive: true });
  for (const file of givenVersions().map(releaseFiles.crio)) {
    await copyFile(join(givenFolder(), basename(file)), file);
    await writeChecksum(file);
  }
}

function givenFolder(): string {
  return process.env.BELAY_LAB_BUNDLES ?? '';
}

function givenVersions(): string[] {
  if (!existsSync(givenFolder())) return [];
  return readdirSync(givenFolder()).flatMap(
    (name) => /^cri-o\.amd64\.v([\d.]+)\.tar\.gz$/.exec(name)?.[1] ?? [],
  );
}
