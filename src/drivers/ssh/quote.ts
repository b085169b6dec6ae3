const PLAIN_WORD = /^[\w@+:,./-][\w@%+:,./=-]*$/;
const ASSIGNMENT = /^\w+\+?=/;

/** A command line from which a shell reads back exactly these words. */
export function quote(argv: readonly string[]): string {
  return argv.map(quoteWord).join(' ');
}

function quoteWord(word: string): string {
  if (word.includes('\0')) throw new TypeError('an argument cannot hold a NUL character');
  if (PLAIN_WORD.test(word) && !ASSIGNMENT.test(word)) return word;
  // The login shell may be fish, which reads a backslash inside quotes, or csh, which reads a `!` there.
  return `'${word.replace(/['\\!]/g, "'\\$&'")}'`;
}
