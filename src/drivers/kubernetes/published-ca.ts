import type { V1ConfigMap, V1ObjectMeta } from '@kubernetes/client-node';
import type { PublishedCa } from '../../domain/drivers/pki.ts';
import { dependsOn } from '../pem.ts';
import { KUBE_SYSTEM, MERGE_PATCH, type Api } from './api.ts';
import { readConfigMap } from './config-maps.ts';
import { refusalOf } from './wire/failures.ts';

/** The kinds in which Kubernetes, and most programs, keep certificates. */
const KINDS = {
  ConfigMap: '/api/v1/configmaps',
  Secret: '/api/v1/secrets',
  APIService: '/apis/apiregistration.k8s.io/v1/apiservices',
  MutatingWebhookConfiguration: '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations',
  ValidatingWebhookConfiguration: '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations',
  CustomResourceDefinition: '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
};

/** `ownCertificates` is the PEM of the CA and of the client certificate that belay's kubeconfig has. */
export function publishedCaOf(api: Api, ownCertificates: string): PublishedCa {
  async function edit(
    namespace: string,
    name: string,
    key: string,
    change: (text: string) => string,
  ): Promise<void> {
    const text = (await readConfigMap(api, namespace, name))?.data?.[key];
    if (text === undefined || change(text) === text) return;
    const body = { data: { [key]: change(text) } };
    await api.call(`write ConfigMap ${namespace}/${name}`, ({ core }) =>
      core.patchNamespacedConfigMap({ namespace, name, body }, MERGE_PATCH),
    );
  }

  return {
    async publish(trusted, dropped) {
      const data = Buffer.from(trusted.join('')).toString('base64');
      await edit('kube-public', 'cluster-info', 'kubeconfig', (text) =>
        text.replace(/(?<=certificate-authority-data: ).*/, data),
      );
      // The API servers add their CAs here, and remove one only when it has expired.
      if (dropped !== undefined)
        await edit(KUBE_SYSTEM, 'extension-apiserver-authentication', 'client-ca-file', (text) =>
          text.replace(dropped, ''),
        );
    },
    async namespacesBehind(trusted, dropped) {
      const behind = await api.listAsSent(
        "list the namespaces' root CAs",
        KINDS.ConfigMap,
        { fieldSelector: 'metadata.name=kube-root-ca.crt' },
        ({ metadata, data: { 'ca.crt': bundle = '' } = {} }: V1ConfigMap) =>
          trusted.every((pem) => bundle.includes(pem)) && !(dropped && bundle.includes(dropped))
            ? []
            : (metadata?.namespace ?? []),
      );
      return behind.flat();
    },
    async holders(previous, next) {
      const holders: string[] = [];
      for (const [kind, path] of Object.entries(KINDS)) {
        const titleIfHolder = (object: { metadata?: Pick<V1ObjectMeta, 'namespace' | 'name'> }): string[] => {
          const { namespace, name } = object.metadata ?? {};
          return dependsOn(textsIn(kind, object), previous, next)
            ? [`${kind} ${[namespace, name].filter(Boolean).join('/')}`]
            : [];
        };
        const found = await api
          .listAsSent(`list each ${kind}`, path, {}, titleIfHolder)
          .catch((error: unknown) => {
            if (refusalOf(error)?.code !== 403) throw error;
            return [`perhaps a ${kind}: these credentials may not list them`];
          });
        holders.push(...found.flat());
      }
      return holders;
    },
    isOwnAccessAffected: (previous, next) => Promise.resolve(dependsOn([ownCertificates], previous, next)),
  };
}

/** Leaves out the metadata, where kubectl keeps an earlier copy of the object. */
function textsIn(kind: string, object: object): string[] {
  const texts: string[] = [];
  JSON.stringify({ ...object, metadata: undefined }, (_, value: unknown) => {
    if (typeof value === 'string')
      texts.push(kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value);
    return value;
  });
  return texts;
}
