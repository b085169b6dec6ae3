/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import { type Api, KUBE_SYSTEM } from '../api.ts';

interface Need {
  verbs: string[];
  resource: string;
  subresource?: string;
  group?: string;
  namespace?: string;
}

/** The rights that an upgrade needs, beyond those that making the plan has just proved. */
const NEEDS: Need[] = [
  { verbs: ['get', 'patch'], resource: 'nodes' },
  { verbs: ['create'], resource: 'pods', subresource: 'eviction' },
  { verbs: ['create', 'delete'], resource: 'pods', namespace: KUBE_SYSTEM },
  { verbs: ['list'], resource: 'events', namespace: KUBE_SYSTEM },
  { verbs: ['get'], resource: 'services', namespace: 'default' },
  { verbs: ['get'], resource: 'persistentvolumeclaims' },
  { verbs: ['get'], resource: 'persistentvolumes' },
  { verbs: ['get'], resource: 'daemonsets', group: 'apps' },
  { verbs: ['get'], resource: 'replicasets', group: 'apps' },
  { verbs: ['get'], resource: 'statefulsets', group: 'apps' },
  { verbs: ['list'], resource: 'poddisruptionbudgets', group: 'policy' },
  { verbs: ['get'], resource: 'leases', group: 'coordination.k8s.io', namespace: 'kube-node-lease' },
  {
    verbs: ['get', 'create', 'patch', 'delete'],
    resource: 'leases',
    group: 'coordination.k8s.io',
    namespace: KUBE_SYSTEM,
  },
];

/** Lists the permissions that belay lacks. A SelfSubjectAccessReview changes nothing in the cluster. */
export async function findForbidden(api: Api, deletesPods: boolean): Promise<string[]> {
  const needs = deletesPods ? [...NEEDS, { verbs: ['delete'], resource: 'pods' }] : NEEDS;
  const reviews = needs.flatMap(({ verbs, ...target }) =>
    verbs.map(async (verb) => {
      const { resource, subresource, namespace } = target;
      const what = `${verb} ${resource}${subresource ? `/${subresource}` : ''}${namespace ? ` in ${namespace}` : ''}`;
      const body = { spec: { resourceAttributes: { verb, ...target } } };
      const { status } = await api.call(`ask whether belay may ${what}`, ({ authorization }) =>
        authorization.createSelfSubjectAccessReview({ body }),
      );
      return status?.allowed ? [] : [what];
    }),
  );
  return (await Promise.all(reviews)).flat();
}
