/** Certificates with no cryptography: a CA's PEM is its id, and a signed certificate is JSON. */
import type { Authority, HostPki, Leaf, Rotation } from '../domain/certificates/pki.ts';
import type { Draft, Pki, PublishedCa } from '../domain/drivers/pki.ts';
import { BelayError } from '../domain/errors.ts';
import type { Answering, Jobs } from './answering.ts';
import { CA_PATH, issuedNow, KUBELET_CONF, SERVING, type Certificates } from './certificates.ts';
import type { Machine } from './machine.ts';
import type { Site } from './site.ts';

export function simulatedPki(site: Site, machine: Machine, call: Answering, job: Jobs): Pki {
  const own = machine.certificates;
  const draftOf = ({ upgradeId, name }: Draft): Certificates['drafts'][string] =>
    (own.drafts[`${upgradeId} ${name}`] ??= { leaves: {} });
  return {
    read: call(() => read(machine)),
    request: call((_, { path }) => ({ request: `${machine.name} ${path}`, publicKey: '' })),
    sign: call((_request, _leaf, { id }) => `${JSON.stringify({ issuer: id })}\n`),
    askExternally: call((_, name) => ({ path: name, answer: site.externalAnswer })),
    draftLeaf: call((draft, leaf, { certificate, authority }) => {
      const [signed = '', chain = ''] = certificate.split('\n');
      if (signed !== JSON.stringify({ issuer: authority.id }))
        throw new BelayError('blocked', `${authority.subject} has not signed it`, {
          id: 'certificate-unfit',
        });
      return (draftOf(draft).leaves[leaf.path] = {
        ...leaf,
        ...issuedNow(leaf.subject),
        issuer: authority.id,
        chain,
      }).fingerprint;
    }),
    draftBundle: call(
      (draft, { authorities }) => void (draftOf(draft).trusts = authorities.map(({ id }) => id)),
    ),
    install: job((_, draft, files, restarts) => {
      const drafted = draftOf(draft);
      drafted.before ??= { leaves: own.leaves, trusts: own.trusts };
      const leaves = own.leaves.map((leaf) => drafted.leaves[leaf.path] ?? leaf);
      Object.assign(
        own,
        files === 'snapshot' ? drafted.before : { leaves, trusts: drafted.trusts ?? own.trusts },
      );
      own.isRefused = files === 'target' && machine.faults.has('certificate-refused');
      if (restarts.includes('kubelet')) machine.startKubelet(machine.installedKubelet, true);
      return undefined;
    }),
    staleComponents: call(() => []),
    tryKubeconfigs: call((paths) =>
      own.isRefused || !site.accepts(machine)
        ? paths.map((path) => ({ path, reason: '401', isUnanswered: false }))
        : [],
    ),
    rotation: {
      create: call(
        () => void (own.rotation ??= { old: own.trusts[0] ?? '', new: `${own.trusts[0] ?? ''}+` }),
      ),
      invite: call(() => ''),
      seal: call(() => JSON.stringify(own.rotation)),
      open: call(
        (_upgradeId, _caPath, sealed) =>
          void (own.rotation ??= JSON.parse(sealed) as Certificates['rotation']),
      ),
      draftSigner: call(() => undefined),
      markTrusted: call((_, isTrusted) => void (own.rotation &&= { ...own.rotation, isTrusted })),
      holders: call(() => []),
      remove: call(() => void (own.rotation = undefined)),
    },
  };
}

export function simulatedPublishedCa(site: Site, call: Answering): PublishedCa {
  return {
    publish: call((trusted) => void site.changes.push(`cluster publishes ${trusted.join(' and ')}`)),
    namespacesBehind: call(() => []),
    holders: call(() => ['Secret ci/kubeconfig']),
    isOwnAccessAffected: call((previous) => site.operatorsCa === previous),
  };
}

function read({ role, certificates, owner }: Machine): HostPki {
  const { leaves, trusts, rotation, hasKey } = certificates;
  const hasControlPlane = role === 'control-plane';
  const authority = (id: string): Authority => ({
    ...issuedNow(`CN=${id}`),
    isCa: true,
    isSelfSigned: true,
    id,
    path: CA_PATH,
    pem: id,
    hasKey: hasKey && hasControlPlane,
  });
  const side = (id: string): Rotation['old'] => ({ ...authority(id), crossSigned: `${id}, cross-signed` });
  const serving = leaves.find(({ path }: Leaf) => path === SERVING);
  return {
    nowMs: Date.now(),
    leaves,
    bundles: [{ path: CA_PATH, authorities: trusts.map(authority) }],
    served: serving ? [{ server: 'kube-apiserver', path: SERVING, certificate: serving }] : [],
    kubeconfigs: [KUBELET_CONF],
    hasControlPlane,
    owner,
    etcdAuthorities: [],
    clusterCa: hasControlPlane ? CA_PATH : undefined,
    rotation: rotation && {
      old: side(rotation.old),
      new: side(rotation.new),
      isTrusted: rotation.isTrusted === true,
    },
  };
}
