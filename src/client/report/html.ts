import { printable } from '../render/text.ts';

/** Text that is markup already. Only `html` makes one, so nothing from a cluster can become one. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

type Part = string | number | Markup | Part[];

/** A template in which every value is text, unless it came from another such template. */
export function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  // The template's own indentation is only for reading it.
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
