import { groupedBy } from '../group-by.ts';
import { selects, type Labels, type Selector } from './selectors.ts';

/** Indexes items by label, so that thousands of selectors need not each scan every item. */
export class LabelIndex<Item extends { labels: Labels }> {
  private readonly byKey = new Map<string, Map<string | undefined, Item[]>>();

  constructor(private readonly items: Item[]) {}

  selectedBy(selector: Selector | undefined): Item[] {
    if (!selector) return [];
    const choices = [
      ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({ key, values: [value] })),
      ...(selector.matchExpressions ?? []).filter(({ operator }) => operator === 'In'),
    ].map(({ key, values }) => [...new Set(values)].map((value) => this.having(key, value)));
    const sizeOf = (lists: Item[][]): number => lists.reduce((sum, { length }) => sum + length, 0);
    const [fewest = [this.items]] = choices.sort((a, b) => sizeOf(a) - sizeOf(b));
    return fewest.flat().filter(({ labels }) => selects(selector, labels));
  }

  private having(key: string, value: string): Item[] {
    const byValue = this.byKey.get(key) ?? groupedBy(this.items, ({ labels }) => labels[key]);
    this.byKey.set(key, byValue);
    return byValue.get(value) ?? [];
  }
}

export type Finder<Item> = (namespace: string, selector: Selector | undefined) => Item[];

export function finderOf<Item extends { namespace: string; labels: Labels }>(items: Item[]): Finder<Item> {
  const groups = [...groupedBy(items, ({ namespace }) => namespace)];
  const indexes = new Map(groups.map(([namespace, own]) => [namespace, new LabelIndex(own)]));
  return (namespace, selector) => indexes.get(namespace)?.selectedBy(selector) ?? [];
}
