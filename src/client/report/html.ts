import { printable } from '../render/text.ts';

/** Safe HTML. Only `html` creates one, so text from a cluster is always escaped. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

type Part = string | number | Markup | Part[];

/** A template that escapes every value, except the result of another `html` template. */
export function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  // Strip the template's indentation, which is only there for the source's readers.
  const pieces = literals.map(
    (literal, place) => literal.replace(/\n\s+/g, '\n') + sourceOf(parts[place] ?? ''),
  );
  return new Markup(pieces.join(''));
}

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  return printable(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
