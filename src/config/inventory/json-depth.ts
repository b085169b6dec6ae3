/** Checks the depth before parsing. JSON.parse has no limit, and uses a gigabyte of memory on a file of brackets. */
export function isNestedDeeperThan(json: string, most: number): boolean {
  return shapeOf(json).depth > most;
}

/** Whether JSON.parse has dropped a key that is set twice. */
export function hasLostKeys(json: string, parsed: unknown): boolean {
  return keysIn(parsed) < shapeOf(json).keys;
}

function shapeOf(json: string): { depth: number; keys: number } {
  const shape = { depth: 0, keys: 0 };
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < json.length; at += 1) {
    const character = json[at];
    if (character === '\\') at += 1;
    else if (character === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (character === ':') shape.keys += 1;
    else if (character === '[' || character === '{') shape.depth = Math.max(shape.depth, ++depth);
    else if (character === ']' || character === '}') depth -= 1;
  }
  return shape;
}

function keysIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
  return items.reduce<number>((sum, item) => sum + keysIn(item), Array.isArray(value) ? 0 : items.length);
}
