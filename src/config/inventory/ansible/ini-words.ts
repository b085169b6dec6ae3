/** Ansible splits a host's line with Python's shlex, then reads each value as a Python literal if it is one. */

/** A comment, a gap, a quoted or escaped piece, a plain one, or a quote that never closes. */
const PIECE = /(#.*)|(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s#'"\\]+)|./gs;

/** Undefined if a quote is left open. */
export function splitWords(line: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, comment, gap, single, double, escaped, plain] of line.matchAll(PIECE)) {
    if (comment ?? gap) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    const piece = single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain;
    if (piece === undefined) return undefined;
    word = (word ?? '') + piece;
  }
  return word === undefined ? words : [...words, word];
}

/** Python allows a comment after a literal. After any other text it is part of the value. */
const LITERAL = /^(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(-?\d+)|None)\s*(?:#.*)?$/;

export function literalOf(text: string): string | null {
  const match = LITERAL.exec(text);
  if (!match) return text;
  const [, single, double, number] = match;
  return (single ?? double)?.replace(/\\(['"\\])/g, '$1') ?? number ?? null;
}
