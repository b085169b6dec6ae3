/** The parts of a Markdown document. */
import { printable, type Line } from './text.ts';

export function section(heading: string, body: string[]): string[] {
  return body.length > 0 ? [`## ${heading}`, '', ...body] : [];
}

export function table(heads: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  return [heads, heads.map(() => '---'), ...rows.map((cells) => cells.map(text))].map(
    (cells) => `| ${cells.join(' | ')} |`,
  );
}

/** Escapes text from a cluster, so it cannot form markup, a link, a mention or a table cell. */
export function text(words: string): string {
  return printable(words).replace(/[\\`*_[\]<>|~#&@$]|:(?=\/\/)|(?<=www)\./g, '\\$&');
}

export function linesOf(parts: string[][]): Line[] {
  return parts
    .filter((part) => part.length > 0)
    .flatMap((part, index) => [...(index > 0 ? [''] : []), ...part])
    .map((line) => [line]);
}
