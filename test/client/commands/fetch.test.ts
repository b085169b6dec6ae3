import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { etcdDownload, kubernetesDownload, type Download } from '../../../src/domain/artifacts/downloads.ts';
import { PROGRAMS } from '../../../src/domain/facts/programs.ts';
import { ArtifactCache } from '../../../src/drivers/artifacts/cache.ts';
import { sha256Of, TestSite } from '../../drivers/artifacts/fixtures.ts';

const ARCHES = ['amd64', 'arm64'];

/** A source whose programs are scripts that name one image. */
function site(...versions: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const pathOf = (url: string) => join(folder, 'source', url.replace('https://', ''));
  const publish = ({ url, checksumUrl }: Download) => {
    const content = `#!/bin/sh\n# ${url}\necho "registry.example/kube-apiserver:$5"\n`;
    const sha256 = createHash('sha256').update(content).digest('hex');
    mkdirSync(dirname(pathOf(url)), { recursive: true });
    writeFileSync(pathOf(url), content);
    writeFileSync(pathOf(checksumUrl), `${sha256}  ${url.split('/').at(-1)}\n`, { flag: 'a' });
  };
  for (const arch of ARCHES) {
    for (const version of versions)
      for (const program of PROGRAMS) publish(kubernetesDownload(program, version, arch));
    publish(etcdDownload('3.5.30', arch));
  }
  const fetch = (...flags: string[]) =>
    spawnSync(
      process.execPath,
      [
        join(process.cwd(), 'dist/client/main.js'),
        'fetch',
        '--source',
        'source',
        ...(flags.includes('--mirror') ? [] : ['--mirror', 'mirror']),
        ...flags,
      ],
      {
        cwd: folder,
        env: { BELAY_HOME: join(folder, 'home') },
        encoding: 'utf8',
      },
    );
  return { folder, pathOf, fetch };
}

it('fills a mirror that an upgrade can read, for each hop and architecture', async () => {
  const { folder, fetch } = site('1.33.2', '1.33.10', '1.34.3');
  const { stdout } = fetch(
    '--from',
    '1.32.1',
    '--to',
    'v1.34',
    '--arch',
    'amd64,arm64',
    '--etcd-version',
    '3.5.30',
    '-o',
    'json',
  );
  const { versions, files, images } = JSON.parse(stdout);
  expect([versions, files.length]).toEqual([['1.33.10', '1.34.3'], 14]);
  expect(images).toEqual([
    'registry.example/kube-apiserver:v1.33.10',
    'registry.example/kube-apiserver:v1.34.3',
  ]);
  expect(readFileSync(join(folder, 'mirror/dl.k8s.io/release/stable-1.33.txt'), 'utf8')).toBe('v1.33.10');

  const cache = new ArtifactCache({ directory: join(folder, 'cache'), mirror: join(folder, 'mirror') });
  for (const download of ARCHES.flatMap((arch) => [
    etcdDownload('3.5.30', arch),
    kubernetesDownload('kubelet', '1.34.3', arch),
  ])) {
    const { path } = await cache.artifacts(AbortSignal.timeout(10_000)).fetch(download);
    expect(readFileSync(path, 'utf8')).toContain(download.url);
  }
});

describe('where kubeadm does not run', () => {
  const CONSTANTS = `const (
    DefaultEtcdVersion = "3.5.1-0"
    // PauseVersion = "0.1"
    CoreDNSVersion = "v1.12.1"
    PauseVersion = "3.10.1"
  )
  var (
    SupportedEtcdVersion = map[uint8]string{
      33: "3.5.24-0",
      34: "3.6.5-0",
    }
  )`;

  function siteWithForeignKubeadm(constants?: string) {
    const made = site('1.34.3');
    const put = (url: string, content: string) => {
      mkdirSync(dirname(made.pathOf(url)), { recursive: true });
      writeFileSync(made.pathOf(url), content);
    };
    for (const { url, checksumUrl } of ARCHES.map((arch) => kubernetesDownload('kubeadm', '1.34.3', arch))) {
      put(url, '#!/no/such/loader\n');
      put(checksumUrl, sha256Of('#!/no/such/loader\n'));
    }
    const repository = 'https://raw.githubusercontent.com/kubernetes/kubernetes';
    if (constants) put(`${repository}/v1.34.3/cmd/kubeadm/app/constants/constants.go`, constants);
    return { ...made, list: join(made.folder, 'mirror/images.txt') };
  }

  const skewed = (by: number) => `uint8(getSkewedKubernetesVersion(${by}).Minor()): `;
  it.each([
    ['by minor', CONSTANTS.replace('}', '35: "3.7.0-0",\n}')],
    ['by skew', CONSTANTS.replace('33:', skewed(-1)).replace('34:', skewed(0))],
  ])("lists the images from its source, which has etcd's %s", (_, constants) => {
    const { fetch, list } = siteWithForeignKubeadm(constants);
    expect(fetch('--to', '1.34.3')).toMatchObject({
      status: 0,
      stderr: expect.not.stringContaining('warning'),
    });
    expect(readFileSync(list, 'utf8').replaceAll('registry.k8s.io/', '').trim().split('\n')).toEqual([
      ...['apiserver', 'controller-manager', 'scheduler', 'proxy'].map((name) => `kube-${name}:v1.34.3`),
      ...['coredns/coredns:v1.12.1', 'pause:3.10.1', 'etcd:3.6.5-0'],
    ]);
  });

  it.each([
    ['is not there', undefined, 'the mirror has no file'],
    ['has no table for etcd', CONSTANTS.replace('Supported', 'Other'), 'does not name the versions'],
  ])('fills the mirror and warns, if that %s', (_, constants, cause) => {
    const { fetch, list } = siteWithForeignKubeadm(constants);
    const { status, stdout, stderr } = fetch('--to', '1.34.3', '-o', 'json');
    const { files, images, warnings } = JSON.parse(stdout);
    expect([status, files.length, images, existsSync(list)]).toEqual([0, 3, [], false]);
    expect(warnings).toMatchObject([
      {
        seen: [expect.stringContaining('kubeadm did not list'), expect.stringContaining(cause)],
        remedy: expect.stringContaining('kubeadm config images list --kubernetes-version v1.34.3'),
      },
    ]);
    expect(stderr).toContain('warning: the images of Kubernetes 1.34.3');
  });
});

it('keeps a file that fails its checksum out of the mirror', () => {
  const { folder, pathOf, fetch } = site('1.34.3');
  writeFileSync(pathOf(kubernetesDownload('kubeadm', '1.34.3', 'amd64').url), 'tampered');
  expect(fetch('--to', '1.34.3')).toMatchObject({ status: 1, stderr: expect.stringContaining('SHA-256') });
  expect(() =>
    readFileSync(join(folder, 'mirror/dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubeadm')),
  ).toThrow();
});

it('runs the kubeadm of an http source only if it matches --checksums', async () => {
  const { folder, pathOf } = site('1.34.3');
  const source = await TestSite.start('http');
  const serve = (url: string, content: string) => {
    const path = url.replace('https:/', '');
    source.routes.set(path, content).set(`${path}.sha256`, sha256Of(content));
  };
  const urls = PROGRAMS.map((program) => kubernetesDownload(program, '1.34.3', 'amd64').url);
  const fetch = () =>
    promisify(execFile)(
      process.execPath,
      [
        join(process.cwd(), 'dist/client/main.js'),
        ...['fetch', '--to', '1.34.3', '--mirror', 'mirror', '--source', source.url, '--checksums', 'source'],
      ],
      { cwd: folder, env: { BELAY_HOME: join(folder, 'home') } },
    );

  for (const url of urls) serve(url, `#!/bin/sh\n: >${folder}/ran\n`);
  await expect(fetch()).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining('SHA-256') });
  expect(existsSync(join(folder, 'ran'))).toBe(false);

  for (const url of urls) serve(url, readFileSync(pathOf(url), 'utf8'));
  expect((await fetch()).stdout).toContain('registry.example/kube-apiserver:v1.34.3');
});

it.each([
  [['--to', '1.34.3', '--arch', '../x'], 'one or more of amd64'],
  [['--to', '1.34.3', '--mirror', 'https://mirror.invalid'], 'names no folder'],
  [['--to', '1.34.3', '--via', '1.33'], '--via: "1.33" has no patch number'],
  [[], 'no target version'],
])('refuses %j', (flags, words) => {
  expect(site().fetch(...flags)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});
