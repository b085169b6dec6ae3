/** Checks that the files named in the kubelet's and control plane's settings exist, and reads their certificates. */
import { posix } from 'node:path';
import { z } from 'zod';
import type { Certificate } from '../../../domain/certificates/certificate.ts';
import {
  kubeletSetting,
  type Conditions,
  type KubeletSettings,
  type NamedFile,
} from '../../../domain/facts/host-conditions.ts';
import { issuedIn } from '../certificates/x509.ts';
import type { Remote } from '../remote.ts';
import { lines } from '../shapes.ts';
import { shownFiles, type ShownFile } from './files.ts';

/** Each flag of the kubelet's that names a file, and its field. */
const KUBELET_FILES: [flag: string, ...field: string[]][] = [
  ['config'],
  ['config-dir'],
  ['kubeconfig'],
  ['image-credential-provider-config'],
  ['image-credential-provider-bin-dir'],
  ['client-ca-file', 'authentication', 'x509', 'clientCAFile'],
  ['tls-cert-file', 'tlsCertFile'],
  ['tls-private-key-file', 'tlsPrivateKeyFile'],
  ['resolv-conf', 'resolvConf'],
  ['container-runtime-endpoint', 'containerRuntimeEndpoint'],
  ['image-service-endpoint', 'imageServiceEndpoint'],
];

/** The certificates that kubeadm renews, each with its authority's key, as paths in the folder of certificates. */
const SIGNED_BY = {
  'apiserver.crt': 'ca.key',
  'apiserver-kubelet-client.crt': 'ca.key',
  'front-proxy-client.crt': 'front-proxy-ca.key',
};
const SIGNED_FOR_STACKED_ETCD = {
  'apiserver-etcd-client.crt': 'etcd/ca.key',
  'etcd/server.crt': 'etcd/ca.key',
  'etcd/peer.crt': 'etcd/ca.key',
  'etcd/healthcheck-client.crt': 'etcd/ca.key',
};
const RENEWED_KUBECONFIG = /\/(admin|super-admin|controller-manager|scheduler)\.conf$/;

/** Maps a certificate's path to the CA key that kubeadm renews it with. Without the key, kubeadm skips it. */
function keysToRenew(named: NamedFile[], kubeconfigs: ShownFile[]): Map<string, string> {
  // Find kubeadm's PKI folder by this certificate: sites often replace the serving certificate, but seldom this one.
  const client = named.find(({ path }) => path.endsWith('/apiserver-kubelet-client.crt'));
  if (!client) return new Map();
  const inFolder = (name: string): string => posix.join(posix.dirname(client.path), name);
  const isStacked = named.some(({ namedBy }) => namedBy.startsWith("etcd's "));
  return new Map([
    ...Object.entries({ ...SIGNED_BY, ...(isStacked && SIGNED_FOR_STACKED_ETCD) }).map(
      ([certificate, key]): [string, string] => [inFolder(certificate), inFolder(key)],
    ),
    ...kubeconfigs
      .filter(({ path }) => RENEWED_KUBECONFIG.test(path))
      .map(({ path }): [string, string] => [path, inFolder('ca.key')]),
  ]);
}

const FILES = z.object({ missing: lines, pem: shownFiles });

export function filesOfKubelet(kubelet: KubeletSettings): NamedFile[] {
  return KUBELET_FILES.flatMap(([flag, ...field]) => {
    const path = kubeletSetting(kubelet, flag, ...(field.length > 0 ? field : [flag]))?.replace(
      /^unix:\/\//,
      '',
    );
    return path?.startsWith('/') ? [{ path, namedBy: `the kubelet's ${field.at(-1) ?? `--${flag}`}` }] : [];
  });
}

export async function missingOf(remote: Remote, files: NamedFile[]): Promise<NamedFile[]> {
  if (files.length === 0) return [];
  const { missing } = await remote.ask(['missing_files', ...files.map(({ path }) => path)], FILES);
  return files.filter(({ path }) => missing.includes(path));
}

export async function followFiles(
  remote: Remote,
  named: NamedFile[],
  kubeconfigs: ShownFile[],
): Promise<Pick<Conditions, 'certificates' | 'missingFiles'>> {
  const { pems, missingFiles } = await readPems(remote, named, kubeconfigs);
  const certificates = pems.flatMap(({ pem, isRenewed, ...file }) => certificateIn(pem, file, isRenewed));
  return { certificates, missingFiles };
}

/** The certificates in a file, or in one field of a kubeconfig. */
export interface NamedPem extends NamedFile {
  pem: string;
  isRenewed: boolean;
}

export async function readPems(
  remote: Remote,
  named: NamedFile[],
  kubeconfigs: ShownFile[],
): Promise<{ pems: NamedPem[]; missingFiles: NamedFile[] }> {
  const entries = kubeconfigs.flatMap(({ path: namedBy, content }) =>
    [...content.matchAll(/^[ -]*([\w-]+): *["']?([^"'\s]+)/gm)].map(([, key = '', value = '']) => ({
      namedBy,
      key,
      value,
    })),
  );
  const ofKubeconfigs = entries
    .filter(({ key }) => !key.endsWith('-data'))
    .map(({ namedBy, value }) => ({ path: posix.resolve(posix.dirname(namedBy), value), namedBy }));

  const files = new Map([...ofKubeconfigs, ...named].reverse().map((file) => [file.path, file]));
  const keys = keysToRenew(named, kubeconfigs);
  const paths = new Set([...files.keys(), ...keys.values()]);
  const { missing, pem } =
    paths.size === 0 ? { missing: [], pem: [] } : await remote.ask(['inspect_files', ...paths], FILES);
  const isRenewed = (path: string): boolean => {
    const key = keys.get(path);
    return key !== undefined && !missing.includes(key);
  };
  const embedded = entries.flatMap(({ namedBy: path, key, value }) =>
    key.endsWith('-data')
      ? {
          path,
          namedBy: `its ${key}`,
          pem: Buffer.from(value, 'base64').toString(),
          isRenewed: isRenewed(path),
        }
      : [],
  );
  const ofFiles = pem.flatMap(({ path, content }) => {
    const file = files.get(path);
    return file ? { ...file, pem: content, isRenewed: isRenewed(path) } : [];
  });
  return {
    pems: [...embedded, ...ofFiles],
    missingFiles: missing.flatMap((path) => files.get(path) ?? []),
  };
}

export function certificateIn(pem: string, file: NamedFile, isRenewed = false): Certificate[] {
  const issued = issuedIn(pem);
  return issued ? [{ ...file, ...issued, isRenewed: isRenewed && !issued.isCa }] : [];
}
