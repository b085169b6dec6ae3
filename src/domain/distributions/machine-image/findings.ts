import type { Topic } from '../../findings/topic.ts';

export const IMAGES = {
  title: 'Immutable nodes',
  entries: {
    'image-command-missing': {
      severities: ['blocker'],
      overridable: false,
      when: 'What must change is part of a read-only image, and there is no `--image-command`.',
    },
    'image-command-unused': {
      severities: ['blocker'],
      overridable: false,
      when: '`--image-command` would run on no node.',
    },
    'image-no-way-back': {
      severities: ['warning'],
      when: 'There is no `--image-back-command`, so a node that fails stays cordoned.',
    },
    'kubelet-outside-image': {
      severities: ['warning'],
      when: 'A node gets a new image, but its kubelet is not part of the image.',
    },
  },
} satisfies Topic;
