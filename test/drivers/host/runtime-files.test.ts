import { chmodSync, existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import {
  containerdSettings,
  withBinaryName,
  withImports,
} from '../../../src/drivers/host/runtimes/containerd-config.ts';
import { containerd } from '../../../src/drivers/host/runtimes/containerd.ts';
import { shortNamesIn } from '../../../src/drivers/host/runtimes/cri-o-registries.ts';
import { Release } from '../../../src/drivers/host/runtimes/release.ts';
import { runtimeUseOf } from '../../../src/drivers/kubernetes/preflight/runtime-use.ts';
import { localNode } from './local-node.ts';

function fill(folder: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    if (content.startsWith('#!')) chmodSync(path, 0o755);
  }
}

// Which key wins was seen from the program that containerd 1.7.24 and 2.1.9 start for a sandbox.
describe("the spelling of containerd's options", () => {
  const OLD = 'plugins."io.containerd.grpc.v1.cri"';
  const version1 = (options: string) =>
    `version = 2 # ours\n[${OLD}]\nsandbox_image = "p"\n[${OLD}.containerd.runtimes.runc]\nruntime_type = "io.containerd.runc.v2"\n[${OLD}.containerd.runtimes.runc.options]\n${options}\n`;
  const version2 = (options: string) =>
    `version = 3\n[plugins."io.containerd.cri.v1.images".pinned_images]\nsandbox = "p"\n[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]\n${options}\n`;

  it.each([
    ['binaryName = "/lower"', '/lower', '/lower'],
    ['binaryName = "/lower"\nBinaryName = "/upper"', '/upper', '/lower'],
    ['binaryname = "/flat"\nbinaryName = "/lower"\nBINARYNAME = "/caps"', '/flat', '/flat'],
    ['Binaryname = "/odd"\nBinaryName = "/upper"', '/upper', '/odd'],
  ])('%j is %s to containerd 1 and %s to containerd 2', (options, ...paths) => {
    expect([version1, version2].map((dump) => containerdSettings(dump(options))?.oci.path)).toEqual(paths);
  });

  it('keeps the OCI runtime that containerd 1 took, when containerd 2 would take the other', async () => {
    const { folder, remote } = await localNode(
      (
        root,
      ) => `open_release() { printf '%s\\n' program=${root}/old bin=${root}/bin staged=${root} drafts=${root}/drafts file=${root}/new/containerd; }
      containerd_config_path() { echo ${root}/config.toml; }; try_containerd() { echo answers=yes; }`,
    );
    const options = 'binaryName = "/bin/runc"\nBinaryName = "/bin/crun"';
    fill(folder, {
      'config.toml': version1(options),
      old: '#!/bin/sh\n[ $1 = --version ] || cat $2',
      'new/containerd': `#!/bin/sh\n[ $1 != --version ] || exec echo containerd 2.0.5\necho '${version2('')}'; grep -i binaryname $2`,
      'drafts/files': '',
    });
    const change = { installs: true, to: '2.0.5', ociFrom: 'crun', ociTo: 'crun' };
    const release = await Release.open(remote, 'up', containerd, change);
    expect((await containerd.prepare(remote, release, change)).oci.path).toBe('/bin/crun');
  });

  it("lets systemdCgroup win over containerd 2's default", () => {
    expect(containerdSettings(version2('SystemdCgroup = false\nsystemdCgroup = true'))?.cgroupDriver).toBe(
      'systemd',
    );
  });

  it.each(['binaryName = "/a"', 'binaryName = "/a"\nBinaryName = "/b"'])(
    'is one key after an edit of %j',
    (options) => {
      const edited = withBinaryName(version1(options), '/bin/crun', 'config.toml');
      expect(edited.match(/binaryname.*/gi)).toEqual(['BinaryName = "/bin/crun"']);
      expect(edited).toContain('# ours');
    },
  );
});

describe("containerd's imports", () => {
  const node = (execStart = '--config FOLDER/etc/config.toml') =>
    localNode(
      (folder) => `has_systemd() { :; }; unit_pid() { :; }; runtime_program() { echo ${folder}/containerd; }
      unit_property() {
        if [ $2 = Environment ]; then echo A=b CONFIG=${folder}/etc/config.toml
        else echo '{ path=/bin/containerd ; argv[]=/bin/containerd ${execStart.replace('FOLDER', folder)} ; pid=0 }'; fi
      }`,
    );
  const listed = async ({ folder, remote }) =>
    (await remote.call(['containerd_config_files'])).stdout.replaceAll(`${folder}/`, '').trim().split('\n');

  it('are listed in the order of loading, each from the folder of the file that names it', async () => {
    const local = await node();
    fill(local.folder, {
      'etc/config.toml': `\uFEFFimports = [ # "no.toml"\r\n 'conf d/*.toml',\r\n  "${local.folder}/other/a#].toml", "none/*.toml"] # "x"\r\n[a]\r\nimports = ["no.toml"]`,
      'etc/conf d/2.toml': 'version = 2\n"imports"=["../config.toml", "./deep/b.toml"]',
      'etc/conf d/1.toml': 'not TOML',
      'etc/conf d/.0.toml': '',
      'etc/conf d/deep/b.toml': 'imports = ["../2.toml"]',
      'other/a#].toml': '[plugins]\nimports = ["no.toml"]',
    });
    expect(await listed(local)).toEqual([
      'etc/config.toml',
      'etc/conf d/.0.toml',
      'etc/conf d/1.toml',
      'etc/conf d/2.toml',
      'other/a#].toml',
      'etc/conf d/deep/b.toml',
    ]);
  });

  it('may be indented, as may the table that ends them', async () => {
    const local = await node();
    fill(local.folder, {
      'etc/config.toml': 'version = 2\n  imports = ["a.toml"]',
      'etc/a.toml': '  [plugins]\nimports = ["no.toml"]',
    });
    expect(await listed(local)).toEqual(['etc/config.toml', 'etc/a.toml']);
  });

  it.each(['-c FOLDER/etc/config.toml', '--config=FOLDER/etc/config.toml', '--config ${CONFIG}'])(
    'start at the file of a stopped unit that has %s',
    async (execStart) => {
      expect(await listed(await node(execStart))).toEqual(['etc/config.toml']);
    },
  );

  it('are replaced in a draft, which keeps its comments', () => {
    const draft = withImports(
      'version = 2 # ours\nimports = [\n "a.toml"\n]\n',
      ['/etc/a.toml'],
      'config.toml',
    );
    expect([parse(draft).imports, draft.includes('# ours')]).toEqual([['/etc/a.toml'], true]);
  });

  it.each([
    ['refuses them', 'version = 3', 'version = 2', false],
    ['reads them', 'version = 2 # edited', 'version = 2 # edited', true],
  ])('that changed since the snapshot, where the old containerd %s', async (_, written, after, keepsNew) => {
    const { folder, remote } = await node();
    fill(folder, {
      containerd: `#!/bin/sh\n[ $1 = --version ] || ! grep -q 'version = 3' ${folder}/etc/conf.d/*`,
      'etc/config.toml': 'imports = ["conf.d/*.toml"]',
      'etc/conf.d/nvidia.toml': written,
      'etc/conf.d/new.toml': written,
      'etc/conf.d/untouched.toml': '',
      'up/node/format': '1',
      [`up/node/files${folder}/etc/conf.d/nvidia.toml`]: 'version = 2',
    });
    for (const old of ['etc/config.toml', 'etc/conf.d/untouched.toml']) utimesSync(join(folder, old), 1, 1);
    utimesSync(join(folder, 'up/node/format'), 2, 2);
    await remote.call(['containerd_reinstate_config', join(folder, 'up/node')]);

    expect(readFileSync(join(folder, 'etc/conf.d/nvidia.toml'), 'utf8')).toBe(after);
    const paths = [
      'etc/conf.d/new.toml',
      `up/displaced${folder}/etc/conf.d/new.toml`,
      'etc/conf.d/untouched.toml',
    ];
    expect(paths.map((path) => existsSync(join(folder, path)))).toEqual([keepsNew, !keepsNew, true]);
  });
});

describe("an archive's runc or crun", () => {
  const placed = async (name: string, offered: string, present: Record<string, string>) => {
    const { folder, remote } = await localNode(
      (root) => `open_release() { printf '%s\\n' program=/bin/crio bin=/bin staged=${root} drafts=${root}; }`,
    );
    const programs = Object.entries({ [`bundle/${name}`]: offered, ...present });
    fill(
      folder,
      Object.fromEntries(
        programs.map(([path, version]) => [path, `#!/bin/sh\necho "${name} version ${version}"`]),
      ),
    );
    const release = await Release.open(
      remote,
      'up',
      { unit: 'crio' },
      { installs: false, to: '1.34.0', ociTo: name },
    );
    const path = await release.installUnlessOlder(
      `${folder}/bundle/${name}`,
      `${folder}/new/${name}`,
      `${folder}/old/${name}`,
    );
    await release.seal();
    return [path.replace(`${folder}/`, ''), readFileSync(join(folder, 'files'), 'utf8') !== ''];
  };

  it.each([
    ['runc', '1.4.0', { 'old/runc': '1.4.1' }, 'old/runc', false],
    ['crun', '1.9.2', { 'new/crun': '1.21' }, 'new/crun', false],
    ['runc', '1.4.1', { 'old/runc': '1.4.0' }, 'new/runc', true],
    ['crun', '1.21', {}, 'new/crun', true],
    ['crio-runc', '1.1.9', { 'old/crio-runc': '1.1.12' }, 'old/crio-runc', false],
    ['containerd-shim-runc-v2', 'none', {}, 'new/containerd-shim-runc-v2', true],
    ['conmon', '2.1.0', { 'old/conmon': '2.2.0' }, 'new/conmon', true],
  ])('%s %s beside %j leaves %s in use', async (name, offered, present, path, isInstalled) => {
    expect(await placed(name, offered, present)).toEqual([path, isInstalled]);
  });

  it('does not replace one of an unknown version', async () => {
    await expect(placed('runc', '1.4.0', { 'old/runc': 'unknown' })).rejects.toThrow(
      'cannot tell which runc is newer',
    );
  });
});

describe("CRI-O's search for an image", () => {
  const read = (contents: string[], modes: string[] = []) =>
    shortNamesIn(
      contents.map((content, index) => ({ path: `${index}.conf`, content })),
      modes,
    );

  it('has the last list, and the aliases of all files but those that are taken back', () => {
    const files = [
      '[registries.search]\nregistries = ["a"]',
      'unqualified-search-registries = ["b", "c"]\n[aliases]\nx = "b/x"\n"y/z" = "b/y"',
      '[aliases]\nx = ""',
    ];
    expect(read(files)).toEqual({ searchRegistries: ['b', 'c'], aliases: ['y/z'], isEnforced: true });
    expect(read(files.slice(0, 1), ['enforcing', 'disabled'])).toEqual({
      searchRegistries: ['a'],
      aliases: [],
      isEnforced: false,
    });
    expect(read(['=']).message).toBe('line 1 of 0.conf is not valid TOML');
  });

  it("is read from the node's files, in their order", async () => {
    const { folder, remote } = await localNode(
      (root) => `unit_pid() { echo 1; }; process_variable() { :; }; flag_of() { echo ${root}/$2; }`,
    );
    fill(folder, {
      config: '[crio.image]\nshort_name_mode="enforcing"\n',
      'config-dir/20-b': '# short_name_mode = "enforcing"\n  short_name_mode = \'disabled\' # ours\n',
      'config-dir/10-a': 'short_name_mode = "enforcing"\n',
      'registries-conf': '',
      'registries-conf-dir/b.conf': '',
      'registries-conf-dir/a.conf': '',
      'registries-conf-dir/c.conf.bak': '',
    });
    const { stdout } = await remote.call(['describe_crio_files']);
    expect(stdout.match(/(?<=^shortNameMode=).*/gm)).toEqual(['enforcing', 'enforcing', 'disabled']);
    expect(stdout.match(/(?<=\/)registries-conf.*/g)).toEqual([
      'registries-conf',
      'registries-conf-dir/a.conf',
      'registries-conf-dir/b.conf',
    ]);
  });
});

describe('what a pod needs of the runtime', () => {
  it('has the names with no registry', () => {
    const images = [
      'redis:7',
      'library/app@sha256:ab',
      'quay.io/a',
      'localhost/a',
      'host:5000/a',
      'my.app:1.0',
    ];
    const spec = { initContainers: [{ image: 'busybox' }], containers: images.map((image) => ({ image })) };
    expect(runtimeUseOf({ spec })?.shortImages).toEqual(['busybox', 'redis', 'library/app', 'my.app']);
    expect(runtimeUseOf({ spec: { containers: [{ image: 'quay.io/a' }] } })).toBeUndefined();
  });

  it.each([
    [[], true],
    [[{ name: 'RUNTIME_CONFIG_SOURCE', value: 'command' }], true],
    [[{ name: 'RUNTIME_CONFIG_SOURCE', value: 'file' }], undefined],
    [[{ name: 'ENABLE_NRI_PLUGIN', value: 'true' }], undefined],
  ])("knows whether NVIDIA's toolkit with %j copies containerd's dump", (env, writesDropIn) => {
    const containers = [{ name: 'a', image: 'nvcr.io/nvidia/k8s/container-toolkit:v1.19.1', env }];
    expect(runtimeUseOf({ spec: { containers } })?.writesDropIn).toBe(writesDropIn);
  });
});
