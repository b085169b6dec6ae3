const SUFFIXES = new Map([
  ...['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'].map(
    (suffix, index) => [suffix, 1000 ** (index - 3)] as const,
  ),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].map((suffix, index) => [suffix, 1024 ** (index + 1)] as const),
]);

/** The number that a quantity such as `250m` or `1Gi` stands for. */
export function amountOf(quantity: string): number {
  const [, number = '0', suffix = ''] = /^([\d.]+(?:[eE][-+]?\d+)?)([a-zA-Z]*)$/.exec(quantity) ?? [];
  return Number(number) * (SUFFIXES.get(suffix) ?? 0);
}
