/** Quotes a word for a remedy that the user will paste into a shell. */
export function pasteable(word: string): string {
  return /^[\w@%+:,./=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
