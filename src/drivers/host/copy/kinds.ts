/** Lists the kinds of object that the copy serves, and reads all their objects. */
import { z } from 'zod';
import { asEvidence } from '../../../domain/diagnosis/evidence.ts';
import type { UnreadableKind } from '../../../domain/facts/copy.ts';
import {
  AS_DISCOVERY,
  AS_TABLE,
  DISCOVERY,
  DISCOVERY_PATHS,
  kindsIn,
  nameOf,
  pagePathOf,
  type Kind,
} from '../../kubernetes/kinds.ts';
import { messageIn, parsed, type NodeApi, type Request } from '../node-api.ts';

const PAGE = z.object({
  metadata: z.object({ continue: z.string().optional() }),
  rows: z.array(z.unknown()).nullish(),
});

/** Each of these may have a megabyte. */
const LARGE = ['secrets', 'configmaps', 'customresourcedefinitions'];
const NEEDS_OUTSIDE = /conversion webhook|\bkms\b|dial unix/i;
const IS_UNREADABLE = /transform|decrypt|decod|unmarshal|no kind|no matching (key|prefix)|corrupt|convert/i;

export async function listKinds(api: NodeApi): Promise<Kind[]> {
  return (await readDiscovery(api)).flatMap(kindsIn);
}

export async function readDiscovery(api: NodeApi): Promise<z.infer<typeof DISCOVERY>[]> {
  const answers = await api.askEach(DISCOVERY_PATHS, (url) => ({ url, accept: AS_DISCOVERY }));
  return answers.map(([, response]) => parsed(DISCOVERY, response, 'its kinds'));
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
      // Any other error, such as a timeout, says nothing about the objects.
      if (said !== undefined && (NEEDS_OUTSIDE.test(said) || IS_UNREADABLE.test(said))) {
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

function pageOf(kind: Kind, limit: number, next?: string): Request {
  return { url: pagePathOf(kind, limit, next), accept: AS_TABLE };
}
