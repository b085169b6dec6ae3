/** Reads manifests and configurations as Kubernetes does: as YAML 1.1, where `no` is false and `0644` is octal. */
import jsYaml from 'js-yaml';

import {
  ANY_TAG,
  BAD_ALIASES,
  hasMoreValuesThan,
  MERGE_KEY,
  parseDocuments,
  parseYaml,
  scalarType,
  YamlError,
} from '../../files/yaml.ts';

/** Bounds the values, since a document that contains itself through an alias would be traversed forever. */
const MAX_VALUES = 200_000;

const TRUE = /^(?:[yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)$/;
const FALSE = /^(?:[nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF)$/;
const INTEGER = /^[-+]?(?:0b[01_]+|0o[0-7_]+|0x[\da-fA-F_]+|\d[\d_]*)$/;

const SCHEMA = jsYaml.CORE_SCHEMA.extend({
  implicit: [
    MERGE_KEY,
    scalarType('bool', new RegExp(`${TRUE.source}|${FALSE.source}`), (text) => TRUE.test(text)),
    scalarType('int', INTEGER, integerOf),
  ],
  explicit: ANY_TAG,
});

/** Undefined if the text is not one valid document. The last of two equal keys wins. */
export function parseKubernetesYaml(text: string): unknown {
  try {
    const document = parseYaml(text, { schema: SCHEMA, json: true });
    return hasMoreValuesThan(MAX_VALUES, document) ? undefined : document;
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}

/** Every document that is not empty. Throws a YamlError. */
export function parseKubernetesDocuments(text: string): unknown[] {
  const documents = parseDocuments(text, { schema: SCHEMA, json: true }).filter((each) => each !== null);
  if (documents.some((each) => hasMoreValuesThan(MAX_VALUES, each))) throw new YamlError(1, ...BAD_ALIASES);
  return documents;
}

function integerOf(text: string): number {
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=[0-7]+$)/, '0o');
  return text.startsWith('-') ? -Number(digits) : Number(digits);
}
