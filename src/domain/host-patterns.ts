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
  const expression = pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${expression}$`).test(text);
}
