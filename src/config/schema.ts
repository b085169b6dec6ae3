import { z } from 'zod';

import { byProgram, type DistributionPrograms } from '../domain/distributions/settings.ts';
import { RUNTIME_SOURCES, type RuntimeSource } from '../domain/facts/packages.ts';
import type { OciName } from '../domain/runtime/runtime.ts';
import { type Deadline, DEFAULT_SPEC, type RolloutPolicy, type Spec } from '../domain/spec.ts';
import { addonsIn } from './addons.ts';
import { integrationKeys } from './integrations.ts';
import { partOf, type JsonSchema } from './json-schema.ts';
import type { InputProblem } from './problems.ts';
import { byLabel, listOf, oneOrMore, section } from './shapes.ts';
import * as values from './values.ts';
import type { KeyPath } from './yaml-outline.ts';

/** The settings that one source gives. What it leaves out or leaves empty has no key here. */
export interface Given extends Omit<RolloutPolicy, 'soakMs' | 'controlPlaneSoakMs'>, DistributionPrograms {
  name?: string;
  to?: string;
  via?: string[];
  betweenHops?: Spec['betweenHops'];
  etcd?: Spec['etcd'];
  image?: { command?: string; backCommand?: string };
  downloadOnNodes?: boolean;
  runtime?: {
    version?: string;
    source?: RuntimeSource;
    sha256?: string;
    static?: boolean;
    oci?: { name: OciName; version?: string };
    ociSha256?: string;
  };
  reboot?: Spec['reboot'];
  kubeconfig?: string;
  context?: string;
  inventory?: string[];
  ssh?: {
    user?: string;
    port?: number;
    key?: string;
    passphraseEnv?: string;
    passphraseFile?: string;
    config?: string;
    knownHosts?: string;
    loginTimeout?: number;
  };
  sudo?: { passwordEnv?: string; passwordFile?: string };
  mirror?: string;
  checksums?: string;
  maxUnavailable?: string;
  soak?: number;
  controlPlaneSoak?: number;
  ignore?: string[];
  drain?: Partial<Omit<Spec['drain'], 'gracePeriodMs'>> & { gracePeriod?: number };
  notify?: Spec['notify'];
  kubeadm?: { patches?: string; ignorePreflightErrors?: string[] };
  deadlines?: Partial<Record<Deadline, number>>;
  pollInterval?: number;
  settle?: number;
}

type KeyProblem = Omit<InputProblem, 'where'> & { keys: KeyPath };

/** Every key of belay.yaml. Relative paths start from `base`. */
function schemaFor(base: string): z.ZodType<Given> {
  const deadlines = Object.keys(DEFAULT_SPEC.deadlinesMs).map((key) => [key, values.durationMs] as const);
  const approving = values.oneOf(['none', 'canaries', 'all']);
  return section({
    version: values.formatVersion,
    name: values.clusterName,
    to: values.kubernetesVersion,
    via: listOf(values.fullVersion('1.32.3')),
    betweenHops: values.oneOf(['wait', 'continue']),
    etcd: section({ version: values.fullVersion('3.5.32'), snapshot: values.yesOrNo }),
    runtime: section({
      version: values.fullVersion('2.1.4'),
      source: values.oneOf([...RUNTIME_SOURCES]),
      sha256: values.sha256,
      static: values.yesOrNo,
      oci: values.ociRuntime,
      ociSha256: values.sha256,
    }),
    image: section({ command: values.commandLine, backCommand: values.commandLine }),
    ...byProgram(() => values.localPath(base)),
    reboot: values.oneOf(['never', 'if-needed', 'always']),
    kubeconfig: values.localPaths(base),
    context: values.contextName,
    inventory: oneOrMore(values.localPath(base), 'Name an inventory, or remove the key.'),
    ssh: section({
      user: values.userName,
      port: values.wholeNumber(1, 65535),
      key: values.localPath(base),
      passphraseEnv: values.variableName,
      passphraseFile: values.localPath(base),
      config: values.localPathOrNone(base),
      knownHosts: values.localPath(base),
      loginTimeout: values.durationMs,
    }),
    sudo: section({ passwordEnv: values.variableName, passwordFile: values.localPath(base) }),
    mirror: values.folderOrUrl(base),
    checksums: values.folderOrUrl(base),
    downloadOnNodes: values.yesOrNo,
    maxUnavailable: values.share,
    maxUnavailablePer: byLabel(values.share),
    maxFailures: values.wholeNumber(0, 5000),
    limit: oneOrMore(values.nodeChoice, 'Name the nodes, or remove the key to visit all of them.'),
    poolOrder: listOf(values.pool),
    soak: values.durationMs,
    controlPlaneSoak: values.durationMs,
    windows: oneOrMore(values.window, 'Give a window, or remove the key to allow any time.'),
    approval: section({ drain: approving, uncordon: approving }),
    newNodes: values.oneOf(['upgrade', 'leave']),
    ...integrationKeys(base),
    addons: addonsIn(base),
    ignore: listOf(values.findingId),
    drain: section({
      deleteUnmanagedPods: values.yesOrNo,
      deleteEmptyDirData: values.yesOrNo,
      gracePeriod: values.durationMs,
      whenBlocked: values.oneOf(['wait', 'defer', 'delete']),
      skipForPatch: values.yesOrNo,
      steer: values.yesOrNo,
    }),
    kubeadm: section({ patches: values.pathOnNode, ignorePreflightErrors: listOf(values.preflightCheck) }),
    deadlines: section(Object.fromEntries(deadlines)),
    pollInterval: values.durationMs,
    settle: values.durationMs,
  });
}

export function jsonSchema(): JsonSchema {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'belay.yaml',
    ...partOf(schemaFor('')),
  };
}

/** Checks a tree of text that is laid out as belay.yaml is. With any problem, nothing counts as given. */
export function checkSettings(tree: unknown, base: string): { given: Given; problems: KeyProblem[] } {
  const result = schemaFor(base).safeParse(tree);
  if (result.success) return { given: result.data, problems: [] };
  return { given: {}, problems: problemsIn(result.error) };
}

export function problemsIn({ issues }: z.ZodError): KeyProblem[] {
  return issues.map((issue) => ({
    keys: issue.path,
    cause: issue.message,
    remedy: issue.code === 'custom' ? String(issue.params?.remedy) : 'Correct it.',
  }));
}
