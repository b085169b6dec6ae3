import stringWidth from 'string-width';

/** The ANSI code of each tone. */
const TONES = { bold: 1, dim: 2, bad: 31, good: 32, warn: 33, busy: 36 } as const;

export type Tone = keyof typeof TONES;

export type Span = string | { text: string; tone: Tone };

/** Colour is stored apart from the text, so escape sequences from a cluster can be stripped before printing. */
export type Line = Span[];

export const toned = (tone: Tone, text: string): Span => ({ text, tone });
export const bold = (text: string): Span => toned('bold', text);
export const dim = (text: string): Span => toned('dim', text);

/* eslint-disable no-control-regex -- control characters are what these are for */
const CONTROL_STRING =
  /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90\x98\x9c-\x9f]*(?:\x07|\x1b\\|\x9c)/g;
const ESCAPE_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;
/* eslint-enable no-control-regex */
const BREAK = /[\t\n\r\u2028\u2029]+/g;
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}]/gu;

const graphemes = new Intl.Segmenter();

/** Reduces the text to one line with no control characters. */
export function printable(text: string): string {
  return text
    .replace(CONTROL_STRING, '')
    .replace(ESCAPE_SEQUENCE, '')
    .replace(BREAK, ' ')
    .replace(UNPRINTABLE, '');
}

export function paint(line: Line, colour: boolean): string {
  const painted = line.map((span) =>
    colour && typeof span !== 'string' && span.text !== ''
      ? `\x1b[${TONES[span.tone]}m${textOf(span)}\x1b[0m`
      : textOf(span),
  );
  return painted.join('').trimEnd();
}

export function widthOf(line: Line): number {
  return stringWidth(line.map(textOf).join(''));
}

/** Cuts a line that is too wide, and marks the cut. */
export function clip(line: Line, width: number): Line {
  if (widthOf(line) <= width) return line;
  const kept: Line = [];
  for (const span of line) {
    const text = textOf(span);
    const head = headOf(text, width - 1 - widthOf(kept));
    kept.push(typeof span === 'string' ? head : toned(span.tone, head));
    if (head !== text) break;
  }
  return width < 1 ? [] : [...kept, dim('…')];
}

/** Makes a line exactly this wide. */
export function fit(line: Line, width: number, align: 'left' | 'right' = 'left'): Line {
  const clipped = clip(line, width);
  const padding = ' '.repeat(Math.max(0, width - widthOf(clipped)));
  return align === 'left' ? [...clipped, padding] : [padding, ...clipped];
}

/** A command that follows a colon or a bar, up to the end of its clause. Prose such as "belay restarts it" is none. */
const COMMAND =
  /(?<=[:|] )(?:kubectl|belay (?:abort|accept-loss|approve|certs|commit|doctor|fetch|fleet|host-keys|logs|plan|restore|resume|retry|rollback|set|skip|status|upgrade|watch))(?= |$).*?(?=[;,.] | \| |$)\S*/;
const UNBROKEN = new RegExp(`(?<=^| )(?:${COMMAND.source}|[^ ]*)`, 'g');

/** Wraps text after a lead, with a hanging indent. Words and commands stay whole, so that they can be copied. */
export function paragraph(lead: Line, body: Span, width: number): Line[] {
  const indent = widthOf(lead);
  const rows: string[] = [];
  for (const [word] of textOf(body).matchAll(UNBROKEN)) {
    const row = rows.at(-1);
    if (row === undefined || indent + stringWidth(`${row} ${word}`) > width) rows.push(word);
    else rows[rows.length - 1] = `${row} ${word}`;
  }
  return rows.map((row, index) => [
    ...(index === 0 ? lead : [' '.repeat(indent)]),
    typeof body === 'string' ? row : toned(body.tone, row),
  ]);
}

const LABEL_WIDTH = 8;

/** `  seen    the evidence`, with the label on the first entry only. */
export function labelled(label: string, entries: Span[], width: number): Line[] {
  return entries.flatMap((entry, index) =>
    paragraph(['  ', ...fit([dim(index === 0 ? label : '')], LABEL_WIDTH)], entry, width),
  );
}

/** Aligns cells in columns, each as wide as its widest cell. */
export function table(rows: Span[][]): Line[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.map((row) => widthOf([row[column] ?? '']))),
  );
  return rows.map((row) =>
    row.flatMap((cell, column) =>
      column === row.length - 1 ? [cell] : fit([cell], (widths[column] ?? 0) + 2),
    ),
  );
}

/** Joins the non-empty blocks with a blank line. */
export function blocks(...parts: Line[][]): Line[] {
  return parts
    .filter((part) => part.length > 0)
    .flatMap((part, index) => (index === 0 ? part : [[], ...part]));
}

function textOf(span: Span): string {
  return printable(typeof span === 'string' ? span : span.text);
}

function headOf(text: string, width: number): string {
  let head = '';
  let room = width;
  for (const { segment } of graphemes.segment(text)) {
    room -= stringWidth(segment);
    if (room < 0) break;
    head += segment;
  }
  return head;
}
