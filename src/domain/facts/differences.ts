/** Compares two versions of a Kubernetes object, field by field. */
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

export function differencesOf(before: Config, after: Config): Difference[] {
  return compare('', before, after);
}

function compare(path: string, before: unknown, after: unknown): Difference[] {
  if (BOOKKEEPING.test(path) || JSON.stringify(before) === JSON.stringify(after)) return [];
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

function isNamed(item: unknown): item is { name: string } {
  return isConfig(item) && typeof item.name === 'string';
}
