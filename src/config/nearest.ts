/** The name that was most likely meant, if any is close. Case, dashes and underscores do not count. */
export function nearest(typed: string, names: readonly string[]): string | undefined {
  const wanted = lettersOf(typed);
  const [best] = names
    .map((name) => ({ name, distance: editDistance(wanted, lettersOf(name)) }))
    .sort((a, b) => a.distance - b.distance);
  return best && best.distance <= Math.max(1, Math.ceil(wanted.length / 3)) ? best.name : undefined;
}

function lettersOf(name: string): string {
  return name
    .slice(0, 64)
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '');
}

/** The Levenshtein distance, computed one row at a time. */
function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let line = 0; line < a.length; line++) {
    let diagonal = line;
    let left = line + 1;
    const cells = row.slice(1).map((above, column) => {
      left = Math.min(left + 1, above + 1, diagonal + (a[line] === b[column] ? 0 : 1));
      diagonal = above;
      return left;
    });
    row = [line + 1, ...cells];
  }
  return row.at(-1) ?? 0;
}
