const QUOTE_MARKS = /^(?: {0,8}> ?){1,8}/;
const COMPARED = 16;

/**
 * Rejoins lines that were hard-wrapped at a fixed column. A break after a shorter line is kept, since it is
 * a word wrap or a real break. Text that a program quoted is seldom hard-wrapped, so there a long first line
 * alone does not count as wrapped.
 */
export function unwrap(entry: string, source: 'pasted' | 'quoted'): string {
  if (!entry.includes('\n')) return entry;
  const lines = entry.split('\n');
  const isQuoted = lines.every((line) => QUOTE_MARKS.test(line));
  const bare = isQuoted ? lines.map((line) => line.replace(QUOTE_MARKS, '')) : lines;
  const margin = indentOf(bare[0] ?? '');
  const isCut = cutsAmong(lines, source === 'pasted');

  const joined = bare.map((line, index) => {
    const text = withoutIndent(line, margin);
    const isYamlFold = line.endsWith('\\') && indentOf(bare[index + 1] ?? '') > margin + 1;
    if (isYamlFold) return text.slice(0, -1);
    return isCut(index) ? text : `${text}\n`;
  });
  return joined.join('');
}

/** The only sign of hard wrapping is that the wrapped lines have the same width. */
function cutsAmong(lines: string[], firstMayBeAlone: boolean): (index: number) => boolean {
  const widest = lines.reduce((most, line) => Math.max(most, line.length), 0);
  const widestIsShared = lines.filter((line) => line.length === widest).length > 1;
  return (index) => {
    const [above, line = '', below] = [lines[index - 1], lines[index], lines[index + 1]];
    if (below === undefined || below.length > line.length) return false;
    // A message that repeats makes lines of one width too.
    if (line.length > COMPARED && below.startsWith(line.slice(0, COMPARED))) return false;
    if (line.length === widest && (widestIsShared || (index === 0 && firstMayBeAlone))) return true;
    return line.length === above?.length || line.length === below.length;
  };
}

/** Joins all lines, as a fallback for when `unwrap` has guessed wrong. */
export function withoutBreaks(text: string): string {
  return text.replace(/\n[ \t>]{0,200}/g, '');
}

/** One space beyond the margin is the space between two words. */
function withoutIndent(line: string, margin: number): string {
  const indent = indentOf(line);
  return line.slice(indent === margin + 1 ? margin : indent);
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}
