/** Reads the YAML of belay.yaml. No error quotes a value. */
import { ANY_TAG, BAD_ALIASES, hasMoreValuesThan, parseYaml, TEXT_SCHEMA, YamlError } from '../files/yaml.ts';
import { type Fault, misreadings } from './misreadings.ts';
import { badInput } from './problems.ts';
import { type KeyPath, lineOf, outlining, type YamlNode } from './yaml-outline.ts';

interface SettingsYaml {
  /** Null if the file is empty. */
  content: unknown;
  lineOf(keys: KeyPath): number;
}

/** The most values that belay.yaml may hold once its aliases are expanded. */
const MAX_VALUES = 100_000;

/** Tags and repeated keys pass here, since `misreadings` reports them all at once and in better words. */
const OPTIONS = { schema: TEXT_SCHEMA.extend({ explicit: ANY_TAG }), json: true };

export function parseSettingsYaml(text: string, path: string): SettingsYaml {
  const refuse = (faults: Fault[]): never => {
    throw badInput(faults.map(({ line, cause, remedy }) => ({ where: `${path}:${line}`, cause, remedy })));
  };
  const documents: YamlNode[] = [];
  const aliases: YamlNode[] = [];
  const listener = outlining((node, isDocument) => {
    if (isDocument) documents.push(node);
    if (node.kind === null && text[node.start] === '*') aliases.push(node);
  });

  let content: unknown;
  try {
    content = parseYaml(text, { ...OPTIONS, listener });
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    refuse([{ line: error.line, cause: error.message, remedy: error.remedy }]);
  }
  const faults = documents.flatMap((document) => misreadings(document, aliases, text));
  if (faults.length > 0) refuse(faults);
  if (hasMoreValuesThan(MAX_VALUES, content)) {
    const [cause, remedy] = aliases[0] ? BAD_ALIASES : [`has more than ${MAX_VALUES} values`, 'Shorten it.'];
    refuse([{ line: aliases[0]?.line ?? 1, cause, remedy }]);
  }
  const root = documents.find(({ value }) => value === content);
  return { content, lineOf: (keys) => lineOf(root, keys) };
}
