export type Group<Item> = [Item, ...Item[]];

/** In the order in which the keys first come. Node 20 has no Map.groupBy. */
export function groupedBy<Item, Key>(
  items: readonly Item[],
  keyOf: (item: Item) => Key,
): Map<Key, Group<Item>> {
  const groups = new Map<Key, Group<Item>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function groupsOf<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): Group<Item>[] {
  return [...groupedBy(items, keyOf).values()];
}
