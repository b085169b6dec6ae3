/** The kinds of object that an API server stores, from its discovery. */
import { z } from 'zod';

export interface Kind {
  kind: string;
  /** Such as `deployments`. */
  plural: string;
  /** Empty for the core group. */
  group: string;
  version: string;
  isNamespaced: boolean;
}

export const DISCOVERY_PATHS = ['/api', '/apis'];
export const AS_DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
/** The server decodes each object to make its row, and the row of a Secret has none of its data. */
export const AS_TABLE = 'application/json;g=meta.k8s.io;v=v1;as=Table';

const RESOURCE = z.object({
  resource: z.string(),
  responseKind: z.object({ kind: z.string() }).optional(),
  scope: z.string(),
  verbs: z.array(z.string()).nullish(),
});

export const DISCOVERY = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().default('') }),
      versions: z.array(z.object({ version: z.string(), resources: z.array(RESOURCE).default([]) })),
    }),
  ),
});

/** Each kind once, in its preferred version. An aggregated API whose server does not answer has none. */
export function kindsIn({ items }: z.infer<typeof DISCOVERY>): Kind[] {
  const kinds = new Map<string, Kind>();
  for (const { metadata, versions } of items) {
    for (const { version, resources } of versions) {
      for (const { resource, responseKind, scope, verbs } of resources) {
        const kind = {
          kind: responseKind?.kind ?? resource,
          plural: resource,
          group: metadata.name,
          version,
        };
        // Only stored kinds can be watched.
        if (!verbs?.includes('watch') || kinds.has(nameOf(kind))) continue;
        kinds.set(nameOf(kind), { ...kind, isNamespaced: scope === 'Namespaced' });
      }
    }
  }
  return [...kinds.values()];
}

export function pathOf({ group, version, plural }: Kind, namespace?: string): string {
  const root = group ? `/apis/${group}/${version}` : `/api/${version}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

/** Ask for it as AS_TABLE. */
export function pagePathOf(kind: Kind, limit: number, next = ''): string {
  const query = new URLSearchParams({ limit: String(limit), includeObject: 'None', continue: next });
  return `${pathOf(kind)}?${query.toString()}`;
}

export function nameOf({ plural, group }: Pick<Kind, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}
