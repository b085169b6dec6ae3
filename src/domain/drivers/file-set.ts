/** Which files a node should run: the new version's, those of its node backup, or those now on its disk. */
export type FileSet = 'target' | 'snapshot' | 'current';

/** The word for a file set in a message, where "snapshot" means only an etcd snapshot. */
export function describeFileSet(files: FileSet): string {
  return files === 'snapshot' ? 'backup' : files;
}
