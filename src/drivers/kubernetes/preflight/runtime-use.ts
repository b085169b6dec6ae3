import type { V1Container, V1Pod } from '@kubernetes/client-node';

import type { RuntimeUse } from '../../../domain/runtime/runtime.ts';

/** A first part is a registry if it has a dot or a port, or is localhost. */
const HAS_REGISTRY = /^(?:localhost|[^/.:]*[.:][^/]*)\//;
const NVIDIA_TOOLKIT = /(?:^|\/)container-toolkit[:@]/;

export function runtimeUseOf({ spec }: V1Pod): RuntimeUse | undefined {
  const { initContainers = [], containers = [], volumes = [] } = spec ?? {};
  const images = [
    ...[...initContainers, ...containers].flatMap(({ image }) => image ?? []),
    ...volumes.flatMap(({ image }) => image?.reference ?? []),
  ];
  const short = images
    .filter((image) => !HAS_REGISTRY.test(image))
    .map((image) => image.replace(/[:@].*/, ''));
  const writesDropIn = containers.some(copiesDump);
  return short.length > 0 || writesDropIn ? { shortImages: [...new Set(short)], writesDropIn } : undefined;
}

/** By default, NVIDIA's container toolkit takes its drop-in's version from `containerd config dump`. */
function copiesDump({ name, image = '', env = [] }: V1Container): boolean {
  if (name !== 'nvidia-container-toolkit-ctr' && !NVIDIA_TOOLKIT.test(image)) return false;
  const setting = (variable: string): string | undefined =>
    env.findLast((each) => each.name === variable)?.value;
  if (['ENABLE_NRI_PLUGIN', 'NO_RUNTIME_CONFIG'].some((variable) => setting(variable) === 'true'))
    return false;
  return !(setting('RUNTIME_CONFIG_SOURCES') ?? setting('RUNTIME_CONFIG_SOURCE'))?.startsWith('file');
}
