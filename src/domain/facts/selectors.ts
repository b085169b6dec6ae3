/** Kubernetes' ways of choosing objects by their labels. */

export type Labels = Record<string, string>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface Selector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

/** An empty selector selects everything, and a missing one nothing. */
export function selects(selector: Selector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => valueOf(labels, key) === value) &&
    (selector.matchExpressions ?? []).every((requirement) => meets(requirement, labels))
  );
}

/** As in Kubernetes, an unknown operator matches nothing. */
function meets({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = valueOf(labels, key);
  const isListed = value !== undefined && (values ?? []).includes(value);
  switch (operator) {
    case 'In':
      return isListed;
    case 'NotIn':
      return !isListed;
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return wholeNumber(value) > wholeNumber(values?.[0]);
    case 'Lt':
      return wholeNumber(value) < wholeNumber(values?.[0]);
    default:
      return false;
  }
}

function wholeNumber(text = ''): number {
  return /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
}

function valueOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}
