/** Follows what the kubelet's and the control plane's settings name: is it there, and is it a certificate? */
import { X509Certificate } from 'node:crypto';
import { posix } from 'node:path';
import { z } from 'zod';
import {
  kubeletSetting,
  type Certificate,
  type Conditions,
  type KubeletSetup,
  type NamedFile,
} from '../../../domain/preflight.ts';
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
];

/** All but the authorities, the kubelet's own and those of an etcd outside kubeadm. */
const RENEWED =
  /\/((admin|controller-manager|scheduler)\.conf|(apiserver[\w-]*|front-proxy-client|etcd\/(server|peer))\.crt)$/;

export function filesOfKubelet(kubelet: KubeletSetup): NamedFile[] {
  return KUBELET_FILES.flatMap(([flag, ...field]) => {
    const path = kubeletSetting(kubelet, flag, ...(field.length > 0 ? field : [flag]));
    return path?.startsWith('/') ? [{ path, namedBy: `the kubelet's ${field.at(-1) ?? `--${flag}`}` }] : [];
  });
}

export async function followFiles(
  remote: Remote,
  named: NamedFile[],
  kubeconfigs: ShownFile[],
): Promise<Pick<Conditions, 'certificates' | 'missingFiles'>> {
  const entries = kubeconfigs.flatMap(({ path: namedBy, content }) =>
    [...content.matchAll(/^[ -]*([\w-]+): *["']?([^"'\s]+)/gm)].map(([, key = '', value = '']) => ({
      namedBy,
      key,
      value,
    })),
  );
  const embedded = entries.flatMap(({ namedBy, key, value }) =>
    key.endsWith('-data')
      ? certificateIn(Buffer.from(value, 'base64').toString(), { path: namedBy, namedBy: `its ${key}` })
      : [],
  );
  const ofKubeconfigs = entries
    .filter(({ key }) => !key.endsWith('-data'))
    .map(({ namedBy, value }) => ({ path: posix.resolve(posix.dirname(namedBy), value), namedBy }));

  const files = new Map([...ofKubeconfigs, ...named].reverse().map((file) => [file.path, file]));
  if (files.size === 0) return { certificates: embedded, missingFiles: [] };
  const { missing, pem } = await remote.ask(
    ['inspect_files', ...files.keys()],
    z.object({ missing: lines, pem: shownFiles }),
  );
  return {
    certificates: [
      ...embedded,
      ...pem.flatMap(({ path, content }) => certificateIn(content, files.get(path) ?? { path, namedBy: '' })),
    ],
    missingFiles: missing.flatMap((path) => files.get(path) ?? []),
  };
}

/** A chain is as good as its first certificate, and a bundle of authorities as its latest. */
export function certificateIn(pem: string, file: NamedFile): Certificate[] {
  const all = (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap(
    (block) => {
      try {
        return [new X509Certificate(block)];
      } catch {
        return [];
      }
    },
  );
  const [chosen] = all[0]?.ca ? all.sort((a, b) => Date.parse(b.validTo) - Date.parse(a.validTo)) : all;
  if (!chosen) return [];
  const [validFromMs, validToMs] = [Date.parse(chosen.validFrom), Date.parse(chosen.validTo)];
  return [{ ...file, validFromMs, validToMs, isRenewed: !chosen.ca && RENEWED.test(file.path) }];
}
