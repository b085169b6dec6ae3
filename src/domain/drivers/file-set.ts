/** Which files a node should run: the new version's, those of its node backup, or those now on its disk. */
export type FileSet = 'target' | 'snapshot' | 'current';
