import { readFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';

const PART = /(<!-- generated: (\S+) -->)[^]*?(<!-- end -->)/g;

/** The page with each of its generated parts written afresh, as Prettier would leave it. */
export async function regenerated(path: string, parts: Record<string, string>): Promise<string> {
  const page = readFileSync(path, 'utf8');
  const marked = [...page.matchAll(PART)].map(([, , name]) => name);
  if (marked.join() !== Object.keys(parts).join()) {
    throw new Error(`${path} must mark these parts, in this order: ${Object.keys(parts).join(', ')}`);
  }
  const text = page.replace(PART, (_, start, name, end) => paragraphs(start, parts[name], end));
  return format(text, { ...(await resolveConfig(path)), parser: 'markdown' });
}

export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '-'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

export function code(text: string): string {
  return `\`${text}\``;
}

/** Text that was written for a terminal. Its long flags, paths and variables become code, and the rest is escaped. */
export function fromTerminal(text: string): string {
  return text
    .split(/(?<=^|[\s(])((?:--[a-z]|[~$/])\S*?)(?=[,;.:)]*(?:\s|$))/)
    .map((piece, index) => (index % 2 === 1 ? code(piece) : piece.replace(/[<*_`[]/g, '\\$&')))
    .join('');
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
