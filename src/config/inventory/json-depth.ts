/** JSON.parse has no limit of its own, and takes a gigabyte over a file of brackets. */
export function isNestedDeeperThan(json: string, most: number): boolean {
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < json.length && depth <= most; at += 1) {
    const character = json[at];
    if (character === '\\') at += 1;
    else if (character === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (character === '[' || character === '{') depth += 1;
    else if (character === ']' || character === '}') depth -= 1;
  }
  return depth > most;
}
