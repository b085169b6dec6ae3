import { describe, expect, it } from 'vitest';
import { signsOfProgress } from '../../../src/domain/diagnosis/evidence.ts';
import { symptomsOf } from '../../../src/domain/diagnosis/symptoms.ts';
import { runtimeChangeFor } from '../../../src/domain/runtime/change.ts';
import { ociNameOf, type RuntimeName, type RuntimeSetup } from '../../../src/domain/runtime/runtime.ts';
import { DEFAULT_SPEC, type Spec } from '../../../src/domain/spec.ts';
import { node, oci, setup } from '../support/cluster-states.ts';

const running = (name: RuntimeName, version: string) => ({
  name,
  version,
  versionOnDisk: version,
  stale: false,
});

describe('a change of runtime', () => {
  const changeOf = (name: RuntimeName, version: string, spec: Partial<Spec>) =>
    runtimeChangeFor(
      { ...DEFAULT_SPEC, ...spec },
      running(name, version),
      setup({ processVersion: version }),
    );

  it('is none for containerd unless asked for, nor for what the node has', () => {
    expect(changeOf('containerd', '1.7.24', { to: '1.34.3' })).toBeUndefined();
    expect(
      changeOf('containerd', '1.7.24', { runtime: { version: '1.7.24', oci: { name: 'runc' } } }),
    ).toBeUndefined();
  });

  it("takes CRI-O to Kubernetes' minor and keeps its OCI runtime, but never takes it back", () => {
    expect(changeOf('cri-o', '1.30.10', { to: '1.31.4' })).toMatchObject({
      to: '1.31.0',
      ociTo: 'runc',
      recreatesPods: true,
    });
    expect(changeOf('cri-o', '1.31.2', { to: '1.31.4' })).toBeUndefined();
    expect(changeOf('cri-o', '1.32.0', { to: '1.31.4' })).toBeUndefined();
  });

  it("leaves a wrapper such as NVIDIA's alone", () => {
    const spec = { ...DEFAULT_SPEC, runtime: { oci: { name: 'runc', version: '1.3.0' } } } as const;
    expect(
      runtimeChangeFor(spec, running('containerd', '1.7.24'), setup({ oci: oci('nvidia') })),
    ).toBeUndefined();
  });

  it('is still made on a node whose runtime is down', () => {
    const down = { ...running('containerd', '2.1.4'), version: undefined };
    const spec = { ...DEFAULT_SPEC, runtime: { version: '2.1.4' } };
    expect(runtimeChangeFor(spec, down, setup({ oci: undefined }))).toMatchObject({
      installs: true,
      ociTo: 'runc',
    });
  });

  it.each<[Spec['runtime'], boolean]>([
    [{ version: '1.7.27' }, false],
    [{ version: '1.6.20' }, false],
    [{ version: '2.1.4' }, true],
    [{ oci: { name: 'crun' } }, true],
    [{ oci: { name: 'runc', version: '1.3.0' } }, true],
  ])('to %j removes the pods first: %s', (runtime, recreatesPods) => {
    expect(changeOf('containerd', '1.7.24', { runtime })).toMatchObject({ recreatesPods });
  });
});

describe('symptoms on CRI-O', () => {
  const [runc, crun] = [oci('runc'), oci('crun')];
  const symptoms = (version: string | undefined, fields: Partial<RuntimeSetup>) =>
    symptomsOf({
      ...node('w1').host!,
      runtime: { ...running('cri-o', '1.31.0'), version },
      setup: setup(fields),
    }).map(({ id, stage }) => `${stage} ${id}`);

  it('are none where a RuntimeClass uses the other OCI runtime', () => {
    expect(symptoms('1.31.0', { monitors: [{ oci: crun }, { oci: runc }] })).toEqual([]);
  });

  it('are none where only a pod of a RuntimeClass is left', () => {
    expect(symptoms('1.31.0', { monitors: [{ oci: crun }] })).toEqual([]);
  });

  it('show a switch before the restart, and in the hang after it', () => {
    expect(symptoms('1.31.0', { ociOnDisk: crun })).toEqual(['armed oci-runtime-switched']);
    expect(symptoms(undefined, { oci: undefined, ociOnDisk: crun })).toEqual(['broken oci-runtime-switched']);
  });

  it('show a path that only a live container still calls', () => {
    const monitors = [{ oci: oci('runc', { path: '/gone/runc', exists: false }) }];
    expect(symptoms('1.31.0', { monitors })).toEqual(['broken oci-runtime-missing']);
  });
});

it('an OCI runtime is known by its name, wherever it is', () => {
  const paths = [
    '/usr/bin/crio-runc',
    'crun',
    '/opt/runc.amd64',
    '/usr/bin/nvidia-container-runtime',
    '/runc/x',
  ];
  expect(paths.map(ociNameOf)).toEqual(['runc', 'crun', 'runc', 'nvidia-container-runtime', 'x']);
});

it('a loop is no progress, and work on another container is', () => {
  const line = (second: number, id: string) =>
    `time="10:00:0${second}.5Z" level=info msg="loading ${id.repeat(64)}"`;
  expect(new Set(signsOfProgress([line(1, 'a'), line(2, 'a'), 'level=error msg="b failed"'])).size).toBe(1);
  expect(new Set(signsOfProgress([line(1, 'a'), line(2, 'b')])).size).toBe(2);
});
