/** The YAML tags that Ansible knows. Any other is refused, as it is by Ansible. */
import jsYaml from 'js-yaml';

import { STANDARD_TAG, TEXT_SCHEMA } from '../../files/yaml.ts';
import { Unreadable } from './tree.ts';
import { isTemplate, unsafe } from './values.ts';

const UNREADABLE = new Unreadable(
  'has a tag that belay cannot read here',
  'Write the value without the tag.',
);

export const INVENTORY_SCHEMA = TEXT_SCHEMA.extend({
  explicit: [
    ...['int', 'float', 'bool'].map((name) => scalar(STANDARD_TAG + name, {})),
    ...['!vault', '!vault-encrypted'].map((tag) =>
      scalar(tag, { construct: (text: unknown) => ({ __ansible_vault: text }) }),
    ),
    scalar('!unsafe', {
      construct: (text: string | null) => (text && isTemplate(text) ? unsafe(text) : text),
    }),
    ...(['sequence', 'mapping'] as const).map(
      (kind) => new jsYaml.Type('!unsafe', { kind, construct: () => UNREADABLE }),
    ),
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new jsYaml.Type(STANDARD_TAG, { kind, multi: true, construct: () => UNREADABLE }),
    ),
  ],
});

function scalar(tag: string, options: jsYaml.TypeConstructorOptions): jsYaml.Type {
  return new jsYaml.Type(tag, { kind: 'scalar', ...options });
}
