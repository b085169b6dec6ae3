/** Tries an addon's objects on the copy. Only its definitions are stored, so no controller acts on the rest. */
import { z } from 'zod';
import { titleOfObject, type KubernetesObject } from '../../../domain/addons/objects.ts';
import { asEvidence } from '../../../domain/diagnosis/evidence.ts';
import { isConfig } from '../../../domain/facts/flags-and-config.ts';
import { mergeThreeWay } from '../../../domain/facts/merge.ts';
import {
  APPLY_QUERY,
  APPLY_TYPE,
  KUBECTL,
  MANAGED,
  MANAGER,
  pathIn,
  rootOf,
  verdictOn,
  withoutValues,
} from '../../kubernetes/apply.ts';
import { messageIn, parsed, type NodeApi, type Response } from '../node-api.ts';
import type { Remote } from '../remote.ts';
import { readDiscovery } from './kinds.ts';
import { poll } from './programs.ts';

const AS_METADATA = 'application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata';
const OWNED = z.object({ metadata: MANAGED });
const STATUS = z.object({ reason: z.string().optional() }).catch({});
/** A kind is served a moment after its definition is stored. */
const NEW_KIND_MS = 20_000;

type Placed = [object: KubernetesObject, path: string];

/** As Helm's `.Capabilities.APIVersions` has them: each API version alone, and with each of its kinds. */
export async function apiVersionsOf(api: NodeApi): Promise<string[]> {
  return (await readDiscovery(api))
    .flatMap(({ items }) => items)
    .flatMap(({ metadata: { name }, versions }) =>
      versions.flatMap(({ version, resources }) => {
        const apiVersion = name ? `${name}/${version}` : version;
        const kinds = resources.flatMap(({ responseKind }) => responseKind?.kind ?? []);
        return [apiVersion, ...kinds.map((kind) => `${apiVersion}/${kind}`)];
      }),
    );
}

/** Returns what the copy refuses. `namespace` is for the objects that name none. */
export async function tryObjects(
  remote: Remote,
  api: NodeApi,
  objects: KubernetesObject[],
  namespace: string,
): Promise<string[]> {
  const tryAll = async (some: KubernetesObject[], query: string): Promise<string[]> => {
    let [placed, unserved] = [[] as Placed[], some];
    await poll(remote, NEW_KIND_MS, async () => {
      [placed, unserved] = await place(api, some, namespace);
      return unserved.length === 0 || undefined;
    });
    await takeOver(api, placed);
    const answers = await api.askEach(placed, ([body, path]) => ({
      url: `${path}?${query}`,
      method: 'PATCH',
      type: APPLY_TYPE,
      body,
    }));
    return [
      ...unserved.map(
        (object) => `the API does not serve ${object.apiVersion}, for ${titleOfObject(object)}`,
      ),
      ...answers.flatMap(([[object], response]) => refusalIn(object, response) ?? []),
    ];
  };
  const definitions = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const refusals = await tryAll(definitions, APPLY_QUERY);
  if (refusals.length > 0) return refusals;
  // The values of a release are not sent to the node in a Secret.
  const others = objects.filter((object) => !definitions.includes(object) && object.kind !== 'Secret');
  return tryAll(others, `${APPLY_QUERY}&dryRun=All`);
}

/** An object of an aggregated API is in neither list, since its server is outside the copy. */
async function place(
  api: NodeApi,
  objects: KubernetesObject[],
  namespace: string,
): Promise<[placed: Placed[], unserved: KubernetesObject[]]> {
  const roots = new Map(await api.askEach([...new Set(objects.map(rootOf))], (url) => ({ url })));
  const [placed, unserved]: [Placed[], KubernetesObject[]] = [[], []];
  for (const object of objects) {
    const served = roots.get(rootOf(object));
    if (!served || served.status === 503) continue;
    const resources = served.status === 404 ? {} : parsed(z.looseObject({}), served, object.apiVersion);
    const path = pathIn(resources, object, namespace);
    if (path === undefined) unserved.push(object);
    else placed.push([object, path]);
  }
  return [placed, unserved];
}

/** Gives belay the installer's fields, so that an apply drops those that the new version drops, as the upgrade will. */
async function takeOver(api: NodeApi, placed: Placed[]): Promise<void> {
  const live = await api.askEach(placed, ([, url]) => ({ url, accept: AS_METADATA }));
  const patches = live.flatMap(([[, url], { status, json }]) => {
    if (status !== 200) return [];
    const entries = OWNED.parse(json).metadata.managedFields;
    const theirs = entries.filter(({ manager }) => [MANAGER, 'helm', ...KUBECTL].includes(manager));
    if (theirs.length === 0) return [];
    // The API server keeps only one entry for each manager.
    const fieldsV1 = theirs
      .map((entry) => entry.fieldsV1)
      .filter(isConfig)
      .reduce((all, fields) => mergeThreeWay({}, all, fields).merged, {});
    const managedFields = [
      ...entries.filter((entry) => !theirs.includes(entry)),
      { ...theirs[0], manager: MANAGER, operation: 'Apply', fieldsV1 },
    ];
    return { url, method: 'PATCH', accept: AS_METADATA, body: { metadata: { managedFields } } };
  });
  await api.askEach(patches, (request) => request);
}

function refusalIn(object: KubernetesObject, response: Response): string | undefined {
  const message = messageIn(response) ?? '';
  // The addon's own namespace may be new, and a conversion webhook is outside the copy.
  if (response.status === 404 || message.includes('conversion webhook')) return undefined;
  const { reason } = STATUS.parse(response.json);
  const verdict = verdictOn(object, { code: response.status, reason, message, causes: [] });
  if (verdict !== undefined) return asEvidence(verdict);
  parsed(
    z.looseObject({}),
    { ...response, json: { message: withoutValues(message) } },
    titleOfObject(object),
  );
  return undefined;
}
