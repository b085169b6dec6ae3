/** Finds the objects that have changed in the copy since a revision of its etcd. */
import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import type { ObjectChange } from '../../../domain/facts/copy.ts';
import type { Config } from '../../../domain/facts/flags-and-config.ts';
import { pathOf, type Kind } from '../../kubernetes/kinds.ts';
import { parsed, type NodeApi } from '../node-api.ts';
import type { Remote } from '../remote.ts';
import { flag, lines } from '../shapes.ts';
import { MARKER } from './markers.ts';

/** These change all the time, or follow from a change to their owner. Secrets must stay on the node. */
const LEFT_OUT = ['events', 'leases', 'pods', 'endpoints', 'endpointslices', 'ipaddresses', 'secrets'];
/** The kinds that etcd keeps under another name. */
const FOLDERS: Record<string, string | undefined> = {
  nodes: 'minions',
  services: 'services/specs',
  replicationcontrollers: 'controllers',
  ingresses: 'ingress',
};
const MAX_CHANGES = 1000;

const LIST = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  items: z.array(z.record(z.string(), z.unknown())),
});

interface Store {
  /** Where the copy's etcd listens. */
  endpoint: string;
  /** The API server's --etcd-prefix. */
  prefix: string;
}

export async function revisionOf(api: NodeApi): Promise<string> {
  return parsed(LIST, await api.ask({ url: '/api/v1/namespaces?limit=1' }), 'its namespaces').metadata
    .resourceVersion;
}

export async function changesSince(
  revision: string,
  { remote, api, store, kinds }: { remote: Remote; api: NodeApi; store: Store; kinds: Kind[] },
): Promise<ObjectChange[]> {
  const { key: keys } = await remote.ask(
    ['keys_changed_since', revision, store.endpoint],
    z.object({ key: lines, whole: flag }),
  );
  const objects = [...new Set(keys)]
    .flatMap((key) => objectAt(key.slice(store.prefix.length + 1), kinds) ?? [])
    .filter(({ kind, name }) => !LEFT_OUT.includes(kind.plural) && !name.startsWith(MARKER));
  if (objects.length > MAX_CHANGES)
    throw new BelayError(
      'undecided',
      `more than ${MAX_CHANGES} objects changed in the copy, too many to compare`,
    );

  const readAt = async (when: Record<string, string>): Promise<(Config | undefined)[]> => {
    const answers = await api.askEach(objects, ({ kind, namespace, name }) => {
      const query = new URLSearchParams({
        fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`,
        ...when,
      });
      return { url: `${pathOf(kind, namespace)}?${query.toString()}` };
    });
    return answers.map(([{ kind }, response]) => parsed(LIST, response, `a ${kind.kind}`).items[0]);
  };
  const before = await readAt({ resourceVersion: revision, resourceVersionMatch: 'Exact' });
  const after = await readAt({});
  return objects.map(({ kind, ...object }, at) => ({
    ...object,
    kind: kind.kind,
    before: before[at],
    after: after[at],
  }));
}

/** A key is `[GROUP/]RESOURCE/[NAMESPACE/]NAME`. Built-in kinds have no group in it. */
export function objectAt(
  key: string,
  kinds: Kind[],
): { kind: Kind; namespace?: string; name: string } | undefined {
  for (const kind of kinds) {
    const folders = [`${kind.group}/${kind.plural}/`, `${FOLDERS[kind.plural] ?? kind.plural}/`];
    const folder = folders.find((each) => key.startsWith(each));
    if (folder === undefined) continue;
    const [first = '', second = ''] = key.slice(folder.length).split('/');
    return kind.isNamespaced ? { kind, namespace: first, name: second } : { kind, name: first };
  }
  return undefined;
}
