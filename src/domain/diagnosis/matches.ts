import { KeywordIndex } from './keyword-index.ts';
import { excerpt } from './reading/excerpt.ts';
import { journalHosts } from './reading/source-host.ts';
import { withoutBreaks } from './reading/unwrap.ts';
import type { Rule, Sign } from './rule.ts';
import { RULES } from './rules/index.ts';

/** One place where a log shows a failure, or shows that it is over. */
export interface LogMatch {
  rule: Rule;
  ends: boolean;
  times: number;
  node?: string;
  subject?: string;
  key?: string;
  /** Lazy, as a crash loop has millions of matches and few are shown. */
  line: () => string;
}

interface Matcher extends Sign {
  rule: Rule;
  ends: boolean;
}

interface Hit {
  matcher: Matcher;
  match: RegExpExecArray;
}

const MATCHERS = RULES.flatMap((rule) => [
  ...rule.signs.map((sign) => matcherOf(sign, rule, false)),
  ...(rule.endedBy ?? []).map((sign) => matcherOf(sign, rule, true)),
]);
const WITHOUT_KEYWORD = MATCHERS.filter(({ keyword }) => keyword === undefined);
const KEYWORDS = new KeywordIndex<Matcher>();
for (const matcher of MATCHERS) if (matcher.keyword) KEYWORDS.add(matcher.keyword, matcher);

/** Matches in text order. A rule's `endedBy` signs are tried only if its failure is open or may begin in this text. */
export function matchesIn(text: string, isOpen: (rule: Rule) => boolean): LogMatch[] {
  const withKeyword = [...(KEYWORDS.foundIn(text) ?? [])];
  const matters = ({ rule, ends }: Matcher): boolean =>
    !ends || isOpen(rule) || withKeyword.some((other) => other.rule === rule && !other.ends);
  const wanted = [...withKeyword, ...WITHOUT_KEYWORD].filter(matters);
  if (wanted.length === 0) return [];

  const hits = hitsIn(text, wanted);
  if (!text.includes('\n')) return asMatches(text, hits);
  const joined = withoutBreaks(text);
  const joinedHits = hitsIn(joined, wanted);
  // Use the text with or without its line breaks, whichever matches more signs.
  return joinedHits.length > hits.length ? asMatches(joined, joinedHits) : asMatches(text, hits);
}

function matcherOf(sign: Sign, rule: Rule, ends: boolean): Matcher {
  const source = sign.pattern.source.replaceAll(' ', '[ \\t\\n]{0,40}');
  return { ...sign, pattern: new RegExp(source, `g${sign.pattern.flags}`), rule, ends };
}

function hitsIn(text: string, matchers: Matcher[]): Hit[] {
  const hits: Hit[] = [];
  for (const matcher of matchers) {
    // Not matchAll, which copies its pattern at each call.
    for (let match; (match = matcher.pattern.exec(text));) {
      if (matcher.when?.(match.groups ?? {}) ?? true) hits.push({ matcher, match });
    }
  }
  return hits.sort((a, b) => a.match.index - b.match.index || rankOf(a) - rankOf(b));
}

function rankOf({ matcher }: Hit): number {
  return MATCHERS.indexOf(matcher);
}

function asMatches(text: string, hits: Hit[]): LogMatch[] {
  if (hits.length === 0) return [];
  const hostAt = journalHosts(text);
  const readUpTo = new Map<Rule, number>();
  return hits.flatMap(({ matcher: { rule, ends, times = 1 }, match }) => {
    // A rule's signs may overlap. Keep the first, which captures the most detail.
    if (match.index < (readUpTo.get(rule) ?? 0)) return [];
    const end = match.index + match[0].length;
    readUpTo.set(rule, end);
    const { node = hostAt(match.index), subject, key }: Partial<Record<string, string>> = match.groups ?? {};
    return { rule, ends, times, node, subject, key, line: () => excerpt(text, match.index, end) };
  });
}
