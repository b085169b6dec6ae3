import type { Topic } from './topic.ts';

export const DOWNLOADS = {
  title: 'Downloads',
  entries: {
    'download-missing': {
      severities: ['blocker'],
      overridable: false,
      when: 'The source has no such file or release.',
    },
    'download-corrupt': {
      severities: ['blocker'],
      overridable: false,
      when: "A file is too large or does not match its checksum, or a file that should hold a checksum or a release's name holds none.",
    },
    'download-failed': {
      severities: ['blocker'],
      overridable: false,
      when: 'A download fails for any other reason.',
    },
    'mirror-invalid': {
      severities: [],
      when: '`--mirror` is neither a folder nor an http or https URL, or `--checksums` is an http URL.',
    },
  },
} satisfies Topic;
