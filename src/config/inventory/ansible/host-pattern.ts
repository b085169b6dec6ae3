/** Expands a host pattern of an INI or YAML inventory: a name, with optional ranges and port. */
import { isIP } from 'node:net';

import { type Place, refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';

interface Range {
  size: number;
  at(index: number): string;
}

const BRACKETED_WITH_PORT = /^\[([^\]]+)\]:(\d+)$/;
const WITH_PORT = /^((?:[^:[\]]|\[[^\]]*\])+):(\d+)$/;
const BRACKETS = /\[([^[\]]*)\]/;
const BOUNDS = /^(\w*):(\w+)(?::([1-9]\d*))?$/;
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const MAX_LENGTH = 300;

const RANGE_REMEDY = 'Write a range as [1:20], [01:20], [a:f] or, with a step, [1:20:2].';

export function expandPattern(pattern: string, place: Place): { names: string[]; port?: string } {
  if (pattern.length > MAX_LENGTH || /^$|^-|[\s=]|[^:]:$/.test(pattern)) {
    refuse(
      place,
      'this is not the name of a host',
      "Name the host first. A group's variables go under its vars.",
    );
  }
  const [, address = '', itsPort] = BRACKETED_WITH_PORT.exec(pattern) ?? [];
  if (isIP(address)) return { names: [address], port: itsPort };

  const [, name = pattern, port] = WITH_PORT.exec(pattern) ?? [];
  return { names: /[[\]]/.test(name) ? expandRanges(name, place) : [name], port };
}

function expandRanges(pattern: string, place: Place): string[] {
  // The split leaves plain text at even positions, and what was in brackets at odd ones.
  const parts = pattern
    .split(BRACKETS)
    .map((part, index) => (index % 2 === 0 ? plainText(part, place) : rangeOf(part, place)));
  if (parts.reduce((product, { size }) => product * size, 1) > LIMITS.hosts) {
    refuse(place, `this range makes more than ${LIMITS.hosts} hosts`, 'Check its bounds.');
  }
  return parts.reduce(
    (heads, part) => heads.flatMap((head) => Array.from({ length: part.size }, (_, n) => head + part.at(n))),
    [''],
  );
}

function plainText(text: string, place: Place): Range {
  if (/[[\]]/.test(text)) refuse(place, 'a bracket has no partner', RANGE_REMEDY);
  return { size: 1, at: () => text };
}

function rangeOf(bounds: string, place: Place): Range {
  const [, first = '', last = '', step = '1'] = BOUNDS.exec(bounds) ?? [];
  const between = (from: number, to: number, spell: (value: number) => string): Range => {
    if (from > to) refuse(place, 'this range ends before it begins', RANGE_REMEDY);
    return { size: Math.floor((to - from) / Number(step)) + 1, at: (n) => spell(from + n * Number(step)) };
  };

  if (/^[a-z]$/i.test(first) && /^[a-z]$/i.test(last)) {
    return between(LETTERS.indexOf(first), LETTERS.indexOf(last), (value) => LETTERS.charAt(value));
  }
  if (!/^\d{0,15}$/.test(first) || !/^\d{1,15}$/.test(last))
    refuse(place, 'this is not a range', RANGE_REMEDY);
  const width = /^0./.test(first) ? first.length : 0;
  if (width > 0 && last.length !== width) {
    refuse(place, 'the bounds of a range with leading zeros differ in length', RANGE_REMEDY);
  }
  return between(Number(first), Number(last), (value) => String(value).padStart(width, '0'));
}
