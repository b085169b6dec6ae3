/** The images that a release's kubeadm uses by default. */
import { execFile } from 'node:child_process';
import { chmod } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { kubernetesDownload, type Artifacts } from '../../domain/artifacts/downloads.ts';
import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import { BelayError, expected } from '../../domain/errors.ts';
import { minorOf } from '../../domain/version.ts';
import { DEFAULT_LIMITS } from './limits.ts';
import { sourceFor } from './mirror.ts';
import { Transfer } from './transfer.ts';

const TIMEOUT_MS = 30_000;
const MAX_SOURCE_BYTES = 2 ** 20;
const REGISTRY = 'registry.k8s.io';
const TAG = String.raw`"(v?\d[\w.-]{0,40})"`;
const COMPONENTS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kube-proxy'];

/** This machine's architecture, as release URLs spell it. */
const OWN_ARCH = process.arch === 'x64' ? 'amd64' : process.arch;

export interface ImageList {
  images: string[];
  /** One for each release whose images are not known. */
  problems: BelayError[];
}

/** kubeadm is built for Linux only. Where it cannot run, belay reads the versions from its source code. */
export async function listImages(
  artifacts: Artifacts,
  mirror: string | undefined,
  versions: string[],
): Promise<ImageList> {
  const lists = await Promise.all(
    versions.map(async (version) => {
      const asked = await askKubeadm(artifacts, version).catch(expected);
      if (Array.isArray(asked)) return asked;
      const read = await readKubeadmSource(mirror, version).catch(expected);
      if (Array.isArray(read)) return read;
      return new BelayError('undecided', `the images of Kubernetes ${version} are not listed`, {
        seen: [asked.message, read.message],
        remedy: `On a Linux machine, with the mirror's kubeadm of that release: kubeadm config images list --kubernetes-version v${version}`,
      });
    }),
  );
  return {
    images: [...new Set(lists.filter((list) => Array.isArray(list)).flat())],
    problems: lists.filter((list) => list instanceof BelayError),
  };
}

async function askKubeadm(artifacts: Artifacts, version: string): Promise<string[]> {
  if (process.platform !== 'linux') throw new BelayError('undecided', 'kubeadm runs on Linux only');
  const { path } = await artifacts.fetch(kubernetesDownload('kubeadm', version, OWN_ARCH));
  try {
    await chmod(path, 0o700);
    const argv = ['config', 'images', 'list', '--kubernetes-version', `v${version}`];
    const { stdout } = await promisify(execFile)(path, argv, { timeout: TIMEOUT_MS });
    const images = stdout.split('\n').filter((line) => /^[\w.:/@-]+$/.test(line));
    if (images.length === 0) throw new Error('it named none');
    return images;
  } catch (error) {
    const { stderr = '', message } = error as Error & { stderr?: string };
    const [said = message] = relevantLines((stderr || message).split('\n')).slice(-1);
    throw new BelayError('undecided', `kubeadm did not list them: ${said}`);
  }
}

/** The file has no checksum, so nothing but three tags is taken from it. */
async function readKubeadmSource(mirror: string | undefined, version: string): Promise<string[]> {
  const url = `https://raw.githubusercontent.com/kubernetes/kubernetes/v${version}/cmd/kubeadm/app/constants/constants.go`;
  const source = sourceFor(mirror);
  try {
    const transfer = new Transfer(source, DEFAULT_LIMITS, new AbortController().signal);
    const images = imagesInSource(await transfer.read(url, MAX_SOURCE_BYTES, text), version);
    if (images) return images;
    throw new BelayError(
      'undecided',
      `${source.locate(url)} does not name the versions of CoreDNS, pause and etcd`,
    );
  } finally {
    await source.close();
  }
}

/** In kubeadm's order. */
function imagesInSource(constants: string, version: string): string[] | undefined {
  const tagOf = (name: string): string | undefined =>
    new RegExp(String.raw`^[ \t]*${name} *= *${TAG}`, 'm').exec(constants)?.[1];
  const [coreDns, pause] = [tagOf('CoreDNSVersion'), tagOf('PauseVersion')];
  const etcd = etcdTagIn(constants, minorOf(version));
  if (!coreDns || !pause || !etcd) return undefined;
  return [
    ...COMPONENTS.map((name) => `${name}:v${version}`),
    `coredns/coredns:${coreDns}`,
    `pause:${pause}`,
    `etcd:${etcd}`,
  ].map((image) => `${REGISTRY}/${image}`);
}

/** From the table by minor, as `DefaultEtcdVersion` is stale in some releases. A minor past its end takes the last row. */
function etcdTagIn(constants: string, minor: number): string | undefined {
  const [table = ''] = /^[ \t]*SupportedEtcdVersion *=[^}]*/m.exec(constants) ?? [];
  // kubeadm 1.35 writes the table's keys as offsets from its own minor.
  const key = String.raw`(?:(\d+)|uint8\(getSkewedKubernetesVersion\((-?\d+)\)\.Minor\(\)\))`;
  const rows = [...table.matchAll(new RegExp(String.raw`^[ \t]*${key}: *${TAG}`, 'gm'))];
  return rows.findLast(([, named, skew]) => (named ? Number(named) : minor + Number(skew)) <= minor)?.[3];
}
