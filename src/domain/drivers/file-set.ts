/** Which files a node should run: the new version's, those of its snapshot, or those that are on its disk. */
export type FileSet = 'target' | 'snapshot' | 'current';
