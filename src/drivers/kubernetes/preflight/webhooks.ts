/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { V1ValidatingWebhook } from '@kubernetes/client-node';
import pLimit from 'p-limit';

import type { Webhook } from '../../../domain/facts/preflight-queries.ts';
import { selects, type Selector } from '../../../domain/facts/selectors.ts';
import type { Api } from '../api.ts';
import { metadataOf } from '../metadata.ts';
import { readService } from '../services.ts';
import { unlessMissing } from '../wire/failures.ts';

const READS_AT_ONCE = 8;

/** The requests that a drain, a cordon and a kubelet make. */
const GUARDED = {
  'new pods': ['', 'pods', 'CREATE'],
  evictions: ['', 'pods/eviction', 'CREATE'],
  nodes: ['', 'nodes', 'UPDATE'],
  leases: ['coordination.k8s.io', 'leases', 'UPDATE'],
} as const;

interface Configuration {
  metadata?: { name?: string };
  webhooks?: V1ValidatingWebhook[];
}

export async function listWebhooks(api: Api): Promise<Webhook[]> {
  const within = (kind: string) => (configuration: Configuration) =>
    (configuration.webhooks ?? []).map((hook) => ({
      hook,
      object: `${kind}/${configuration.metadata?.name ?? ''}`,
    }));
  const listed = await Promise.all([
    api.list(
      'list validating webhooks',
      ({ admission }, paging) => admission.listValidatingWebhookConfiguration(paging),
      within('validatingwebhookconfiguration'),
    ),
    api.list(
      'list mutating webhooks',
      ({ admission }, paging) => admission.listMutatingWebhookConfiguration(paging),
      within('mutatingwebhookconfiguration'),
    ),
  ]);
  const described = await pLimit(READS_AT_ONCE).map(listed.flat(2), ({ hook, object }) =>
    describe(api, hook, object),
  );
  return described.flat();
}

async function describe(api: Api, hook: V1ValidatingWebhook, object: string): Promise<Webhook[]> {
  const { service } = hook.clientConfig;
  const guards = guardsOf(hook);
  if (!service || hook.failurePolicy === 'Ignore' || guards.length === 0) return [];

  const { namespace, name } = service;
  const [found, home] = await Promise.all([
    readService(api, namespace, name),
    unlessMissing(
      api.call(`read namespace ${namespace}`, ({ core }) => core.readNamespace({ name: namespace })),
    ),
  ]);
  // A Service with no selector leads to something other than pods.
  if (found && !found.spec?.selector) return [];
  // Conditions are expressions that only the API server can evaluate.
  const seesOwnPods =
    guards.includes('new pods') &&
    !hook.matchConditions?.length &&
    selects(hook.namespaceSelector ?? {}, (home && metadataOf(home).labels) ?? {});
  const admitsOwnPods = seesOwnPods ? (hook.objectSelector ?? {}) : undefined;
  const seesAll = !hook.matchConditions?.length && isEmpty(hook.objectSelector);
  const unavoidable = guards.filter(
    (guard) => seesAll && (guard === 'nodes' || (guard === 'evictions' && isEmpty(hook.namespaceSelector))),
  );
  return [
    {
      name: hook.name,
      object,
      namespace,
      backends: found?.spec?.selector,
      guards,
      unavoidable,
      admitsOwnPods,
    },
  ];
}

function isEmpty(selector: Selector | undefined): boolean {
  return Object.keys(selector?.matchLabels ?? {}).length + (selector?.matchExpressions?.length ?? 0) === 0;
}

function guardsOf({ rules = [] }: V1ValidatingWebhook): string[] {
  const guarded = Object.entries(GUARDED).filter(([, [group, resource, operation]]) => {
    const [main = '', sub] = resource.split('/');
    const spellings = [resource, '*/*', `${main}/*`, sub ? `*/${sub}` : '*'];
    return rules.some(
      ({ apiGroups = [], resources = [], operations = [] }) =>
        apiGroups.some((each) => each === '*' || each === group) &&
        operations.some((each) => each === '*' || each === operation) &&
        resources.some((each) => spellings.includes(each)),
    );
  });
  return guarded.map(([what]) => what);
}
