/** Compares two versions of a Kubernetes object, field by field. */
import { asEvidence } from '../diagnosis/evidence.ts';
import { isConfig, type Config } from './flags-and-config.ts';

export interface Difference {
  /** Such as `spec.template.spec.containers[coredns].image`. */
  path: string;
  before?: unknown;
  after?: unknown;
}

/** The fields that Kubernetes keeps for itself. */
const BOOKKEEPING =
  /^(status|metadata\.(resourceVersion|generation|managedFields|uid|creationTimestamp|annotations\.(deployment\.kubernetes\.io\/revision|deprecated\.daemonset\.template\.generation|kubectl\.kubernetes\.io\/last-applied-configuration)))$/;

const MAY_BE_SECRET = /\b(env|args|command|data)\b/;
const MAX_FIELDS = 20;

export function differencesOf(before: Config, after: Config): Difference[] {
  return compare('', before, after);
}

function compare(path: string, before: unknown, after: unknown): Difference[] {
  if (BOOKKEEPING.test(path) || isSame(before, after)) return [];
  const [old, next] = [partsOf(path, before), partsOf(path, after)];
  if (!old || !next) return [{ path, before, after }];
  return [...new Set([...old.keys(), ...next.keys()])].flatMap((part) =>
    compare(part, old.get(part), next.get(part)),
  );
}

/** A mapping's values, or the items of a list that names each, by their paths. Undefined for any other value. */
function partsOf(path: string, value: unknown): Map<string, unknown> | undefined {
  if (value === undefined) return new Map();
  if (isConfig(value))
    return new Map(Object.entries(value).map(([key, part]) => [path ? `${path}.${key}` : key, part]));
  if (!Array.isArray(value) || !value.every(isNamed)) return undefined;
  const parts = new Map(value.map((item) => [`${path}[${item.name}]`, item]));
  return parts.size === value.length ? parts : undefined;
}

export function isNamed(item: unknown): item is { name: string } {
  return isConfig(item) && typeof item.name === 'string';
}

/** The order of a mapping's keys does not count. */
export function isSame(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, at) => isSame(item, other[at]));
  if (!isConfig(one) || !isConfig(other)) return one === other;
  return Object.keys({ ...one, ...other }).every((key) => isSame(one[key], other[key]));
}

export function shortPath({ path }: Difference): string {
  return path.replace(/^spec\.template\.spec\./, '');
}

/** For a finding's `diff`. */
export function diffLines(fields: Difference[]): string[] {
  const line = (sign: string, field: Difference, value: unknown): string[] => {
    if (value === undefined) return [];
    const isHidden = MAY_BE_SECRET.test(field.path) || typeof value === 'object';
    return [
      `${sign} ${asEvidence(`${shortPath(field)}: ${isHidden ? '(not shown)' : JSON.stringify(value)}`)}`,
    ];
  };
  return fields
    .slice(0, MAX_FIELDS)
    .flatMap((field) => [...line('-', field, field.before), ...line('+', field, field.after)]);
}
