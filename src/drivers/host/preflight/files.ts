import { z } from 'zod';
import { decodeText } from '../../../files/text.ts';
import { parseKubernetesYaml } from '../../kubernetes/yaml.ts';

export interface ShownFile {
  path: string;
  content: string;
  modifiedMs: number;
}

/** What the shell function `show_file` printed under one key. */
export const shownFiles = z
  .array(
    z
      .string()
      .regex(/^\d+\|/)
      .transform((line): ShownFile => {
        const [seconds, base64 = '', ...path] = line.split('|');
        return {
          path: path.join('|'),
          content: decodeText(Buffer.from(base64, 'base64')),
          modifiedMs: Number(seconds) * 1000,
        };
      }),
  )
  .default([]);

/** Parses each YAML document separately, as Kubernetes does. An invalid one is undefined and affects no other. */
export function documentsIn(text: string): unknown[] {
  const documents = text.split(/^(?=---(?:\s|$))(?<!^%.*\n)/m).map(parseKubernetesYaml);
  return documents.filter((document) => document !== null);
}
