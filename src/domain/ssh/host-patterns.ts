/**
 * The first of a machine's names that OpenSSH's patterns match. A pattern that starts with `!` and matches any of
 * them excludes the machine.
 */
export function matchHostPatterns(patterns: readonly string[], names: readonly string[]): string | undefined {
  const excluded = patterns.some(
    (pattern) => pattern.startsWith('!') && names.some((name) => matchesWildcards(pattern.slice(1), name)),
  );
  if (excluded) return undefined;
  return names.find((name) => patterns.some((pattern) => matchesWildcards(pattern, name)));
}

/** `*` is any text, and `?` any one character. */
export function matchesWildcards(pattern: string, text: string): boolean {
  if (!/[*?]/.test(pattern)) return pattern === text;
  // Backtracks only to the latest star. A regular expression would try every split among all the stars.
  let [inPattern, inText, star, afterStar] = [0, 0, -1, 0];
  while (inText < text.length) {
    const wanted = pattern[inPattern];
    if (wanted === '*') [star, afterStar] = [inPattern++, inText];
    else if (wanted === '?' || wanted === text[inText]) [inPattern, inText] = [inPattern + 1, inText + 1];
    else if (star >= 0) [inPattern, inText] = [star + 1, ++afterStar];
    else return false;
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
