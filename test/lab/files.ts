/** The lines of each text file, by its path. */
export type Files = Record<string, string[]>;

export function textOf(lines: string[]): string {
  return lines.join('\n').trimEnd() + '\n';
}
