/** Lists the kinds of object that the copy serves, and reads all their objects. */
import { z } from 'zod';
import { asEvidence } from '../../../domain/diagnosis/evidence.ts';
import type { UnreadableKind } from '../../../domain/facts/copy.ts';
import { messageIn, parsed, type NodeApi, type Request } from '../node-api.ts';

export interface Kind {
  kind: string;
  /** Such as `deployments`. */
  plural: string;
  /** Empty for the core group. */
  group: string;
  version: string;
  isNamespaced: boolean;
}

const RESOURCE = z.object({
  resource: z.string(),
  responseKind: z.object({ kind: z.string() }).optional(),
  scope: z.string(),
  verbs: z.array(z.string()).nullish(),
});
const DISCOVERY = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().default('') }),
      versions: z.array(z.object({ version: z.string(), resources: z.array(RESOURCE).default([]) })),
    }),
  ),
});
const PAGE = z.object({
  metadata: z.object({ continue: z.string().optional() }),
  rows: z.array(z.unknown()).nullish(),
});

const AS_DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
/** The server decodes each object to make its row, and the row of a Secret has none of its data. */
const AS_TABLE = 'application/json;g=meta.k8s.io;v=v1;as=Table';
/** Each of these may have a megabyte. */
const LARGE = ['secrets', 'configmaps', 'customresourcedefinitions'];
const NEEDS_OUTSIDE = /conversion webhook|\bkms\b|rpc error|dial (unix|tcp)/i;

/** Each kind once, in its preferred version. An aggregated API has none, as its server is outside the copy. */
export async function listKinds(api: NodeApi): Promise<Kind[]> {
  const answers = await api.askEach(['/api', '/apis'], (url) => ({ url, accept: AS_DISCOVERY }));
  const kinds = new Map<string, Kind>();
  for (const [, response] of answers) {
    for (const { metadata, versions } of parsed(DISCOVERY, response, 'its kinds').items) {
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
  }
  return [...kinds.values()];
}

/** The kinds that have an object, among those that a later release may stop serving. */
export async function unstableKindsInUse(api: NodeApi, kinds: Kind[]): Promise<Kind[]> {
  const unstable = kinds.filter(
    ({ group, version }) => /alpha|beta/.test(version) && group.endsWith('.k8s.io'),
  );
  const answers = await api.askEach(unstable, (kind) => pageOf(kind, 1));
  return answers.filter(([, { json }]) => PAGE.safeParse(json).data?.rows?.length).map(([kind]) => kind);
}

export async function readAll(api: NodeApi, kinds: Kind[]): Promise<UnreadableKind[]> {
  const unreadable: UnreadableKind[] = [];
  let pages = kinds.map((kind): [Kind, next?: string] => [kind]);
  while (pages.length > 0) {
    const answers = await api.askEach(pages, ([kind, next]) =>
      pageOf(kind, LARGE.includes(kind.plural) ? 50 : 500, next),
    );
    pages = [];
    for (const [[kind], response] of answers) {
      const said = response.status === 500 ? messageIn(response) : undefined;
      if (said !== undefined) {
        const why = NEEDS_OUTSIDE.test(said) ? 'outside' : 'error';
        unreadable.push({ resource: nameOf(kind), why, said: asEvidence(said) });
        continue;
      }
      const next = parsed(PAGE, response, `its ${nameOf(kind)}`).metadata.continue;
      if (next) pages.push([kind, next]);
    }
  }
  return unreadable;
}

function pageOf(kind: Kind, limit: number, next = ''): Request {
  const query = new URLSearchParams({ limit: String(limit), includeObject: 'None', continue: next });
  return { url: `${pathOf(kind)}?${query.toString()}`, accept: AS_TABLE };
}

export function pathOf({ group, version, plural }: Kind, namespace?: string): string {
  const root = group ? `/apis/${group}/${version}` : `/api/${version}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

export function nameOf({ plural, group }: Pick<Kind, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}
