import { asEvidence, redacted } from '../redaction.ts';

/** A little less than the line length that `asEvidence` keeps. */
const ROOM = 380;
const READ_PAST = 600;
const KEPT_START = 170;
const UNPRINTABLE = /[\s\p{Cc}\p{Bidi_Control}]+/gu;

/** The line around a match, as evidence. A long one is cut between words, so that no secret is cut in two. */
export function excerpt(text: string, start: number, end: number): string {
  const reach = Math.max(0, Math.min(start, end - ROOM));
  const before = text.slice(reach, start).split(/[\n\u2028]/);
  const isCut = before.length === 1 && reach > 0;
  const lead = isCut ? `…${text.slice(reach, start).replace(/^\S*/, '')}` : (before.at(-1) ?? '');

  const [after = ''] = text.slice(end, end + READ_PAST).split(/[\n\u2028]/, 1);
  const trail = after.length < READ_PAST ? after : `${after.slice(0, after.lastIndexOf(' ') + 1)}…`;
  return asEvidence((lead + text.slice(start, end) + trail).replace(UNPRINTABLE, ' '));
}

/** A whole line as evidence. Go puts the cause at the end of an error, so a long line loses its middle. */
export function bothEnds(line: string): string {
  const clean = redacted(line.replace(UNPRINTABLE, ' '));
  if (clean.length <= ROOM) return clean;
  return `${clean.slice(0, KEPT_START)} … ${clean.slice(KEPT_START - ROOM)}`;
}

/** Copies a string, since V8 keeps a whole log chunk in memory for as long as a slice of it lives. */
export function detached(text: string): string {
  return text.split('').join('');
}
