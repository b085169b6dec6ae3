/** Reads the control plane's flags and volumes from kubeadm's configuration and from manifests, under the same names. */
import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { ComponentSettings } from '../../../domain/facts/cluster.ts';

const SECTIONS = {
  apiServer: 'kube-apiserver',
  controllerManager: 'kube-controller-manager',
  scheduler: 'kube-scheduler',
} as const;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const SECTION = z
  .object({
    // A list from v1beta4, and a map before.
    extraArgs: z
      .union([
        z.array(z.object({ name: z.string(), value: scalar.default('') })),
        z
          .record(z.string(), scalar)
          .transform((map) => Object.entries(map).map(([name, value]) => ({ name, value }))),
      ])
      .nullish(),
    extraVolumes: z.array(z.object({ name: z.string(), hostPath: z.string() })).nullish(),
  })
  .nullish();

const CONFIGURATION = z.object({
  kind: z.literal('ClusterConfiguration'),
  apiServer: SECTION,
  controllerManager: SECTION,
  scheduler: SECTION,
});

const POD = z.object({
  spec: z.object({
    containers: z.array(z.object({ name: z.string(), command: z.array(z.string()).default([]) })),
    volumes: z
      .array(z.object({ name: z.string(), hostPath: z.object({ path: z.string() }).optional() }))
      .default([]),
  }),
});

/** Undefined for any other document. */
export function settingsOfConfiguration(document: unknown): ComponentSettings | undefined {
  const configuration = CONFIGURATION.safeParse(document).data;
  if (!configuration) return undefined;
  const settings: ComponentSettings = {};
  for (const [key, component] of Object.entries(SECTIONS)) {
    const section = configuration[key as keyof typeof SECTIONS];
    for (const { name, value } of section?.extraArgs ?? []) settings[`${component} --${name}`] = value;
    for (const { name, hostPath } of section?.extraVolumes ?? [])
      settings[`${component} volume ${name}`] = hostPath;
  }
  return digested(settings);
}

export function settingsOfManifest(component: string, document: unknown): ComponentSettings {
  const spec = POD.safeParse(document).data?.spec;
  const settings: ComponentSettings = {};
  for (const word of spec?.containers.find(({ name }) => name === component)?.command ?? []) {
    const [, flag, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    if (flag) settings[`${component} ${flag}`] = value;
  }
  for (const { name, hostPath } of spec?.volumes ?? [])
    settings[`${component} volume ${name}`] = hostPath?.path;
  return digested(settings);
}

/** Hashes the values, since they may be secrets and belay only compares them. */
function digested(settings: ComponentSettings): ComponentSettings {
  const digestOf = (value = ''): string => createHash('sha256').update(value).digest('hex');
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, digestOf(value)]));
}
