/** Reads a host's certificates from its files and its servers. It needs neither the API nor a running kubelet. */
import { posix } from 'node:path';
import type { HostCertificates, Served, Server } from '../../../domain/certificates/certificate.ts';
import {
  isOn,
  kubeletSetting,
  type KubeletSettings,
  type NamedFile,
} from '../../../domain/facts/host-conditions.ts';
import { certificateIn, readPems, type NamedPem } from '../preflight/named-files.ts';
import { SETTINGS, settingsIn } from '../preflight/settings.ts';
import type { Remote } from '../remote.ts';
import { lines, text } from '../shapes.ts';
import { servedAt, type Listener } from './served.ts';

type Flags = Record<string, string | undefined>;
type Asked = Listener & Pick<Served, 'server' | 'path'>;

const FLAGS = lines.transform((all): Flags =>
  Object.fromEntries(
    all.map((line) => line.split(/=(.*)/, 2)).map(([name = '', value]) => [name, value || undefined]),
  ),
);

const SEEN = SETTINGS.extend({
  now: text.transform(Number),
  supervisor: text,
  apiServer: FLAGS,
  signing: FLAGS,
  etcd: FLAGS,
  etcdLayout: text.optional(),
  etcdClient: text.optional(),
});

const NO_KUBELET_UNIT: KubeletSettings = { flags: [], config: {}, dropIns: {} };
const ETCD_FILES = ['cert-file', 'peer-cert-file', 'trusted-ca-file', 'peer-trusted-ca-file'];

export interface SeenCertificates extends Omit<HostCertificates, 'files'> {
  pems: NamedPem[];
  /** The kubeconfigs that have a client certificate. */
  kubeconfigs: string[];
  flags: Record<'apiServer' | 'signing' | 'etcd', Flags>;
}

export async function readCertificates(remote: Remote): Promise<HostCertificates> {
  const { pems, nowMs, served, rotated, verifiesKubelets, unread } = await lookAtCertificates(remote);
  const files = pems.flatMap(({ pem, isRenewed, ...file }) => certificateIn(pem, file, isRenewed));
  return { nowMs, files, served, rotated, verifiesKubelets, unread };
}

export async function lookAtCertificates(remote: Remote): Promise<SeenCertificates> {
  const seen = await remote.ask(['inspect_certificates'], SEEN);
  const { kubelet, named, kubeconfigs } = settingsIn(seen);
  const isInContainer = ['container', 'task'].includes(seen.supervisor);
  const { serving, rotated } = kubeletCertificates(kubelet ?? NO_KUBELET_UNIT);

  const unnamed: [path: string | false | undefined, namedBy: string][] = [
    [kubelet && serving, "the kubelet's --cert-dir"],
    // The kubelet prefers these to a certificate in its kubeconfig.
    ...rotated.map((path): [string, string] => [path, "the kubelet's --cert-dir"]),
    [seen.etcdClient, 'etcdctl'],
    ...ETCD_FILES.map((name): [string | false | undefined, string] => [
      seen.etcdLayout === 'host-service' && seen.etcd[name],
      `etcd.service's ${name}`,
    ]),
  ];
  const more = unnamed.flatMap(([path, namedBy]): NamedFile[] => (path ? [{ path, namedBy }] : []));
  const asked: Asked[] = [
    ...apiServerListeners(seen.apiServer),
    ...etcdListener('etcd', seen.etcd['advertise-client-urls'], seen.etcd['cert-file']),
    ...etcdListener('etcd-peer', seen.etcd['initial-advertise-peer-urls'], seen.etcd['peer-cert-file']),
    ...(kubelet || isInContainer ? [kubeletListener(kubelet ?? NO_KUBELET_UNIT, serving)] : []),
  ];
  const [{ pems }, served] = await Promise.all([
    readPems(remote, [...named, ...more], kubeconfigs),
    Promise.all(
      asked.map(async ({ server, path, ...listener }) => ({
        server,
        path,
        certificate: await servedAt(remote, listener),
      })),
    ),
  ]);
  return {
    nowMs: seen.now * 1000,
    pems,
    kubeconfigs: kubeconfigs.flatMap(({ path, content }) =>
      content.includes('client-certificate') ? path : [],
    ),
    flags: { apiServer: seen.apiServer, signing: seen.signing, etcd: seen.etcd },
    served,
    rotated,
    verifiesKubelets: seen.apiServer['kubelet-certificate-authority'] !== undefined,
    unread: isInContainer ? ['its kubelet runs in a container, where belay cannot find all files'] : [],
  };
}

function kubeletCertificates(kubelet: KubeletSettings): { serving: string; rotated: string[] } {
  const inFolder = (name: string): string =>
    posix.join(kubeletSetting(kubelet, 'cert-dir', 'certDir') ?? '/var/lib/kubelet/pki', name);
  const rotatesClient = isOn(kubeletSetting(kubelet, 'rotate-certificates', 'rotateCertificates'), false);
  const rotatesServer = isOn(
    kubeletSetting(kubelet, 'rotate-server-certificates', 'serverTLSBootstrap'),
    false,
  );
  const [client, server] = [inFolder('kubelet-client-current.pem'), inFolder('kubelet-server-current.pem')];
  return {
    serving: rotatesServer
      ? server
      : (kubeletSetting(kubelet, 'tls-cert-file', 'tlsCertFile') ?? inFolder('kubelet.crt')),
    rotated: [...(rotatesClient ? [client] : []), ...(rotatesServer ? [server] : [])],
  };
}

function apiServerListeners(flags: Flags): Asked[] {
  if (!('secure-port' in flags)) return [];
  const listener = { host: reachable(flags['bind-address']), port: Number(flags['secure-port'] ?? 6443) };
  return [
    { ...listener, server: 'kube-apiserver', path: flags['tls-cert-file'] },
    { ...listener, server: 'kube-apiserver-loopback', servername: 'apiserver-loopback-client' },
  ];
}

function etcdListener(server: Server, urls = '', path?: string): Asked[] {
  const url = urls.split(',').find((each) => each.startsWith('https://') && URL.canParse(each));
  if (url === undefined) return [];
  const { hostname, port } = new URL(url);
  return [{ server, path, host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 443) }];
}

function kubeletListener(kubelet: KubeletSettings, path: string): Asked {
  const port = Number(kubeletSetting(kubelet, 'port', 'port') ?? 10250);
  return { server: 'kubelet', path, host: reachable(kubeletSetting(kubelet, 'address', 'address')), port };
}

function reachable(bound = '0.0.0.0'): string {
  return ['0.0.0.0', '::'].includes(bound) ? '127.0.0.1' : bound;
}
