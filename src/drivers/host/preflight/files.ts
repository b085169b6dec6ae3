import { parseAllDocuments } from 'yaml';
import { z } from 'zod';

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
        const content = Buffer.from(base64, 'base64').toString();
        return {
          path: path.join('|'),
          content: content.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'),
          modifiedMs: Number(seconds) * 1000,
        };
      }),
  )
  .default([]);

/** As YAML 1.1, which is how Kubernetes reads them. One that is broken is undefined. */
export function documentsIn(text: string): unknown[] {
  const documents = parseAllDocuments(text, { version: '1.1', uniqueKeys: false, logLevel: 'silent' });
  return documents.map((document): unknown => {
    try {
      if (document.errors.length > 0) return undefined;
      const content: unknown = document.toJS();
      // This throws for a document that holds itself through an alias, on which any walk would loop.
      JSON.stringify(content);
      return content;
    } catch {
      return undefined;
    }
  });
}
