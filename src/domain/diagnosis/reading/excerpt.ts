import { asEvidence } from '../evidence.ts';

/** A little less than the line length that `asEvidence` keeps. */
const ROOM = 380;
const READ_PAST = 600;

/** The line around a match, as evidence. A long one is cut between words, so that no secret is cut in two. */
export function excerpt(text: string, start: number, end: number): string {
  const reach = Math.max(0, Math.min(start, end - ROOM));
  const before = text.slice(reach, start).split(/[\n\u2028]/);
  const isCut = before.length === 1 && reach > 0;
  const lead = isCut ? `…${text.slice(reach, start).replace(/^\S*/, '')}` : (before.at(-1) ?? '');

  const [after = ''] = text.slice(end, end + READ_PAST).split(/[\n\u2028]/, 1);
  const trail = after.length < READ_PAST ? after : `${after.slice(0, after.lastIndexOf(' ') + 1)}…`;
  return asEvidence((lead + text.slice(start, end) + trail).replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' '));
}

/** Copies a string, since V8 keeps a whole log chunk in memory for as long as a slice of it lives. */
export function detached(text: string): string {
  return text.split('').join('');
}
