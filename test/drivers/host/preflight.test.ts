// What can be judged without a node. The driver itself is proved in the lab.
import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { flagsIn } from '../../../src/domain/facts/flags-and-config.ts';
import { patchesFor } from '../../../src/drivers/distributions/kubeadm/edits.ts';
import { filesNamedBy, manifestsOf, podsIn } from '../../../src/drivers/host/static-pods/manifests.ts';
import { batched } from '../../../src/drivers/host/batch.ts';
import { tryOut } from '../../../src/drivers/host/preflight/trial.ts';
import { startOf } from '../../../src/drivers/host/preflight/unit.ts';
import { programFor } from '../../../src/drivers/host/program.ts';

describe('calls that are made together', () => {
  const program = `${programFor(['run_batch'])}\ncache_node() { :; }\nfails() { echo out; echo err >&2; false; echo never; }\n"$@"`;

  it('take one round trip, and each gets its own output and status', async () => {
    let trips = 0;
    const send = batched(async (argv) => {
      trips++;
      const { status, stdout, stderr } = spawnSync('sh', ['-euc', program, 'belay', ...argv], {
        encoding: 'utf8',
      });
      return { exitCode: status, stdout, stderr };
    });
    const text = '$(id) \'a\' "b" \\ ! *\nstatus=9';
    const results = await Promise.all(
      [['printf', '%s', text], ['fails'], ['seq', '100000']].map((argv) => send(argv, 1)),
    );
    expect(trips).toBe(1);
    expect(results.slice(0, 2)).toEqual([
      { exitCode: 0, stdout: text, stderr: '' },
      { exitCode: 1, stdout: 'out\n', stderr: 'err\n' },
    ]);
    expect(results[2].stdout.split('\n')).toHaveLength(100_001);
  });

  it('may each be silent for as long as the slowest of them', async () => {
    const send = batched(async (_, idleTimeoutMs) => Promise.reject(idleTimeoutMs));
    await expect(send(['a'], 1000)).rejects.toBe(1000);
    await expect(Promise.all([send(['a'], 1000), send(['b'], 2000)])).rejects.toBe(2000);
  });

  it('all fail where answers are missing', async () => {
    const send = batched(async () => ({ exitCode: 2, stdout: '', stderr: 'no base64' }));
    await expect(send(['facts'], 1)).rejects.toThrow('answered 0 of 1');
  });
});

describe("a unit's next command line", () => {
  const file = (path: string, ...lines: string[]) => ({ path, content: lines.join('\n') });
  const flagsOf = (...files) =>
    startOf(...files).flags.map(({ words, source }) => `${words.join('|')} ${source}`);

  it("is kubeadm's, with each flag's file", () => {
    const units = [
      file('/lib/kubelet.service', 'ExecStart=/usr/bin/kubelet --unused'),
      file('/etc/k.d/20-own.conf', 'Environment="A=--a=2"'),
      file(
        '/lib/k.d/10-kubeadm.conf',
        'Environment="A=--a=1" B=--b',
        '# EnvironmentFile=/no',
        'EnvironmentFile=-/flags.env',
        'EnvironmentFile=-/gone',
        'ExecStart=',
        'ExecStart=/usr/bin/kubelet $A $B $C $UNSET --d=${B}',
      ),
      file('/lib/k.d/20-own.conf', 'Environment="A=--overridden"'),
    ];
    expect(flagsOf(units, [file('/flags.env', '#C=--no', 'B=--b=3', 'C="--c \'x y\'"')])).toEqual([
      '--a=2 /etc/k.d/20-own.conf',
      '--b=3 /flags.env',
      '--c|x y /flags.env',
      '--d=--b=3 /lib/k.d/10-kubeadm.conf',
    ]);
  });

  it("is Kubespray's, over continued lines", () => {
    const unit = file(
      '/k.service',
      'EnvironmentFile=/k.env',
      'ExecStart=/bin/kubelet \\',
      '\t\t$LEVEL \\',
      '# none',
      '\t\t$ARGS',
    );
    const variables = file('/k.env', 'LEVEL="--v=2"', 'ARGS="--a=1 \\', '--b=2 \\', ' "', '');
    expect(flagsOf([unit], [variables])).toEqual(['--v=2 /k.env', '--a=1 /k.env', '--b=2 /k.env']);
    expect(startOf([unit], []).missing).toEqual([{ path: '/k.env', namedBy: '/k.service' }]);
  });
});

describe('a trial', () => {
  const failed = (error: string) => ({
    status: '1',
    said: `E1 run.go:72] "command failed" err=${JSON.stringify(error)}`,
  });
  const invalid = (...more: string[]) => {
    const errors = [
      'invalid configuration: healthzPort (--healthz-port) -1 must be between 1 and 65535, inclusive',
      ...more,
    ];
    return failed(
      `failed to validate kubelet configuration, error: ${more.length > 0 ? `[${errors.join(', ')}]` : errors[0]}, path: &TypeMeta{}`,
    );
  };

  it('takes out what is rejected and asks again, until only its own tripwire is left', async () => {
    const run = async (words: string[], config: string) => {
      if (words.includes('--old')) return failed('failed to parse kubelet flag: unknown flag: --old');
      if (words.join().includes('Gone'))
        return failed('failed to set feature gates: unrecognized feature gate: Gone');
      if (config.includes('Locked'))
        return {
          status: '2',
          said: 'panic: cannot set feature gate Locked to false, feature is locked to true',
        };
      expect(words).toContain('--feature-gates=Good=true');
      return {
        ...invalid(),
        said: `err="strict decoding error: unknown field \\"foo\\""\n${invalid().said}`,
      };
    };
    const flags = flagsIn(['--old', 'x', '--feature-gates=Good=true,kube:Gone=true']);
    const rejections = await tryOut(run, {
      program: 'kubelet',
      flags,
      config: { featureGates: { Locked: false } },
    });
    expect(rejections.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
      'flag old',
      'gate Gone',
      'gate Locked',
      'field foo',
    ]);
  });

  it('tells an invalid setting from the tripwire', async () => {
    const said = 'invalid configuration: maxPods (--max-pods) -4 must not be a negative number';
    expect(await tryOut(async () => invalid(said), { program: 'kubelet', flags: [] })).toEqual([
      { kind: 'setting', name: '', said },
    ]);
  });

  it('is no pass where the program could not run', async () => {
    const run = async () => ({ status: '126', said: 'nsenter: Permission denied' });
    await expect(tryOut(run, { program: 'kubelet', flags: [] })).rejects.toThrow('Permission denied');
  });

  it("finds admission plugins in the API server's help", async () => {
    const run = async () => ({
      status: '0',
      said: '  --enable-admission-plugins strings  plugins (NodeRestriction, PodSecurity).',
    });
    const flags = flagsIn(['--enable-admission-plugins=NodeRestriction,PodSecurityPolicy']);
    expect(await tryOut(run, { program: 'kube-apiserver', flags })).toMatchObject([
      { kind: 'plugin', name: 'PodSecurityPolicy' },
    ]);
  });
});

describe('a manifest', () => {
  const content = `
metadata: {name: kube-apiserver}
spec:
  containers:
  - command: [kube-apiserver, --audit-policy-file=/in/policy.yaml, --audit-log-path=/in/log, --tls-cert-file=/image.crt]
    volumeMounts: [{name: audit, mountPath: /in}]
  volumes:
  - {name: audit, hostPath: {path: /on/host, type: DirectoryOrCreate}}
  - {name: keys, hostPath: {path: /keys, type: File}}`;
  const pods = podsIn([
    { path: '/kube-apiserver.yaml', content },
    { path: '/notes.txt', content: '{' },
  ]);

  it("needs the host's files behind its mounts", () => {
    expect(pods.flatMap(filesNamedBy).map(({ path }) => path)).toEqual(['/keys', '/on/host/policy.yaml']);
  });

  it('gives patches for the edits that are kept, and no others', () => {
    const keeps = ['kube-apiserver --audit-log-path', 'kube-apiserver volume keys', 'kubelet a.b'];
    const patches = JSON.parse(JSON.stringify(patchesFor(keeps, manifestsOf(pods), { a: { b: 1, c: 2 } })));
    expect(Object.fromEntries(patches)).toEqual({
      'kubeletconfiguration~belay+merge.json': { a: { b: 1 } },
      'kube-apiserver~belay+json.json': [
        { op: 'add', path: '/spec/containers/0/command/-', value: '--audit-log-path=/in/log' },
      ],
      'kube-apiserver~belay+strategic.json': {
        spec: {
          containers: [{ name: 'kube-apiserver' }],
          volumes: [{ name: 'keys', hostPath: { path: '/keys', type: 'File' } }],
        },
      },
    });
  });
});
