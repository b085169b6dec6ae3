import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, it, onTestFinished } from 'vitest';
import { programFor } from '../../../src/drivers/host/program.ts';
import { withBinaryName } from '../../../src/drivers/host/runtimes/containerd-config.ts';
import { crioDropIn, crioSettings } from '../../../src/drivers/host/runtimes/cri-o-config.ts';
import { teardownRequests } from '../../../src/drivers/host/runtimes/teardown.ts';

describe("containerd's file, with another OCI runtime", () => {
  const RUNTIMES = 'plugins."io.containerd.grpc.v1.cri".containerd.runtimes';
  const HEAD = `version = 2 # ours\n[${RUNTIMES}.gpu.options]\n  BinaryName = "/gpu"\n[${RUNTIMES}.runc]\n  runtime_type = "io.containerd.runc.v2"\n`;
  const edit = (content: string) => withBinaryName(content, '/bin/crun', 'config.toml');

  it.each([
    ['no options', HEAD],
    ['options', `${HEAD}[${RUNTIMES}.runc.options]\n  SystemdCgroup = true\n`],
    ['a name', `${HEAD}[${RUNTIMES}.runc.options]\n  BinaryName = '' # why\n`],
    ['CRLF', `${HEAD}[${RUNTIMES}.runc.options]\n  SystemdCgroup = true\n`.replaceAll('\n', '\r\n')],
  ])('keeps its comments and its other runtimes, where it had %s', (_, content) => {
    const edited = edit(content);
    expect(edited).toContain('# ours');
    expect(parse(edited).plugins['io.containerd.grpc.v1.cri'].containerd.runtimes).toMatchObject({
      gpu: { options: { BinaryName: '/gpu' } },
      runc: { options: { BinaryName: '/bin/crun' } },
    });
  });

  it('keeps its version, and gets a runtime type where it had no runtime', () => {
    expect(parse(edit('version = 3\n'))).toMatchObject({
      version: 3,
      plugins: {
        'io.containerd.cri.v1.runtime': {
          containerd: { runtimes: { runc: { runtime_type: 'io.containerd.runc.v2' } } },
        },
      },
    });
  });

  it('is refused by its line, never its text, where it is broken', () => {
    expect(() => edit('version = 2\npassword = hunter2\n')).toThrow(
      /^line 2 of config.toml is not valid TOML$/,
    );
  });
});

describe("CRI-O's configuration", () => {
  it('shows a default in a comment', () => {
    const dump = '[crio.runtime]\n# default_runtime = "crun"\n[crio.image]\n# pause_image = "pause:3.10"\n';
    expect(crioSettings(dump)).toEqual({
      oci: { path: 'crun', root: '/run/crun' },
      sandboxImage: 'pause:3.10',
    });
  });

  it.each([
    ['1.30.3', '/run/runc'],
    ['1.31.0', '/run/crun'],
  ])('of %s puts a handler with no root at %s', (version, root) => {
    const dump = `# crio version ${version}\n# default_runtime = "a"\n# pause_image = "b"\n[crio.runtime.runtimes.a]\n`;
    expect(crioSettings(dump)?.oci.root).toBe(root);
  });

  it('keeps the handlers of an earlier drop-in', () => {
    const earlier = crioDropIn('', 'runc', { runc: { runtime_path: '/a/runc', runtime_type: '' } });
    expect(parse(crioDropIn(earlier, 'crun', { crun: { runtime_path: '/a/crun' } })).crio).toEqual({
      runtime: {
        default_runtime: 'crun',
        runtimes: { runc: { runtime_path: '/a/runc' }, crun: { runtime_path: '/a/crun' } },
      },
    });
  });
});

it('pods go in the order of what they need, each container with its grace', () => {
  const sandbox = (name: string, hostNetwork: boolean, graceSeconds = 30) => ({
    id: `pod-${name}`,
    hostNetwork,
    containers: [{ id: name, name: `kube-system/${name}`, graceSeconds }],
  });
  const sandboxes = [
    sandbox('etcd', true),
    sandbox('kube-apiserver', true),
    sandbox('cni', true),
    sandbox('dns', false, 9999),
  ];
  const stops = teardownRequests(sandboxes, 800_000).filter((request) => request.includes('StopContainer'));
  const decoded = stops.map((request) => Buffer.from(request.split(' ')[1], 'base64'));
  expect(decoded.map((body) => [body.toString('utf8', 7, body.length - 2), body.at(-1)])).toEqual([
    ['dns', 100],
    ['cni', 30],
    ['kube-apiserver', 30],
    ['etcd', 30],
  ]);
});

// The lab's kernel has no SELinux, so this holds only which commands belay gives.
it("a file gets the SELinux label of the one that it replaces, or whose job it takes, or else the policy's", () => {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'new'), 'new');
  writeFileSync(join(folder, 'old'), 'old');
  const script = `${programFor(['replace_file'])}
    selinuxenabled() { :; }; chcon() { echo chcon "$@"; }; restorecon() { echo restorecon "$@"; }
    replace_file new ./moved ./old; replace_file new ./fresh; replace_file new ./old`;
  expect(
    execFileSync('sh', ['-eu'], { input: script, cwd: folder, encoding: 'utf8' }).trim().split('\n'),
  ).toEqual([
    'chcon --reference ./old ./moved.belay-new',
    'restorecon -F . ./fresh',
    'chcon --reference ./old ./old.belay-new',
  ]);
  expect(readFileSync(join(folder, 'old'), 'utf8')).toBe('new');
});
