/** Reads settings from belay.yaml and from flags. Both get the same checks, and errors name the key or the flag. */
import { dirname } from 'node:path';

import { byProgram, type DistributionPrograms } from '../domain/distributions/settings.ts';
import { absolutePath } from './paths.ts';
import { badInput, type InputProblem, quote } from './problems.ts';
import { checkSettings, type Given } from './schema.ts';
import { parseSettingsYaml } from './settings-yaml.ts';
import { type FileKind, readTextFile } from './text-file.ts';
import { FORMAT_VERSION } from './values.ts';
import type { KeyPath } from './yaml-outline.ts';

/** Raw strings from the command line. */
export interface SettingFlags extends DistributionPrograms {
  file?: string;
  to?: string;
  via?: string[];
  betweenHops?: string;
  etcdVersion?: string;
  runtimeVersion?: string;
  runtimeSource?: string;
  runtimeSha256?: string;
  imageCommand?: string;
  imageBackCommand?: string;
  ociRuntime?: string;
  ociSha256?: string;
  reboot?: string;
  maxUnavailable?: string;
  maxFailures?: string;
  limit?: string[];
  soak?: string;
  controlPlaneSoak?: string;
  window?: string[];
  ignore?: string[];
  kubeconfig?: string;
  context?: string;
  inventory?: string[];
  sshUser?: string;
  sshPort?: string;
  sshKey?: string;
  sshPassphraseEnv?: string;
  sshPassphraseFile?: string;
  sshConfig?: string;
  knownHosts?: string;
  sshLoginTimeout?: string;
  sudoPasswordEnv?: string;
  sudoPasswordFile?: string;
  mirror?: string;
  checksums?: string;
}

export interface Source {
  given: Given;
  /** As it is written, before any path is made absolute. */
  tree: unknown;
  problems: InputProblem[];
  /** Read on its own, so that a missing folder is reported along with other problems. */
  mirror: string | undefined;
  /** Whether the source sets this key, even to an invalid value. */
  mentions(...keys: [keyof Given, ...string[]]): boolean;
  where: (keys: KeyPath) => string;
}

/** The flags override the file, which overrides what a fleet gives. */
export interface Sources {
  ofFleet?: Source[];
  file?: Source;
  flags: Source;
}

const SETTINGS_FILE: FileKind = { maxMiB: 1, remedy: 'Give -f the path of a belay.yaml.' };

/** Flags that are not named after their keys. */
const FLAG_WORDS: Record<string, string | undefined> = {
  'ssh.knownHosts': 'knownHosts',
  'runtime.oci': 'ociRuntime',
  windows: 'window',
  'runtime.ociSha256': 'ociSha256',
};

/** Call this only once per command, since the file may be a pipe. */
export function readSources(flags: SettingFlags): Sources {
  return { file: flags.file === undefined ? undefined : fromFile(flags.file), flags: fromFlags(flags) };
}

/** A later source overrides an earlier one. */
export function inOrder({ ofFleet = [], file, flags }: Sources): Source[] {
  return [...ofFleet, ...(file ? [file] : []), flags];
}

function fromFlags(flags: SettingFlags): Source {
  const { to, betweenHops, reboot, maxUnavailable, kubeconfig, context, inventory, mirror } = flags;
  const ssh = {
    user: flags.sshUser,
    port: flags.sshPort,
    key: flags.sshKey,
    passphraseEnv: flags.sshPassphraseEnv,
    passphraseFile: flags.sshPassphraseFile,
    config: flags.sshConfig,
    knownHosts: flags.knownHosts,
    loginTimeout: flags.sshLoginTimeout,
  };
  const sudo = { passwordEnv: flags.sudoPasswordEnv, passwordFile: flags.sudoPasswordFile };
  const runtime = {
    version: flags.runtimeVersion,
    source: flags.runtimeSource,
    sha256: flags.runtimeSha256,
    oci: flags.ociRuntime,
    ociSha256: flags.ociSha256,
  };
  const etcd = { version: flags.etcdVersion };
  const tree = {
    to,
    via: flags.via,
    betweenHops,
    etcd,
    runtime,
    image: { command: flags.imageCommand, backCommand: flags.imageBackCommand },
    ...byProgram((key) => flags[key]),
    reboot,
    maxUnavailable,
    maxFailures: flags.maxFailures,
    limit: flags.limit,
    soak: flags.soak,
    controlPlaneSoak: flags.controlPlaneSoak,
    windows: flags.window,
    ignore: flags.ignore,
    kubeconfig,
    context,
    inventory,
    mirror,
    checksums: flags.checksums,
    ssh,
    sudo,
  };
  return sourceOf(tree, process.cwd(), flagFor);
}

export function fromFile(file: string, kind = SETTINGS_FILE): Source {
  const { tree, base, where } = readSettingsFile(file, kind);
  return sourceOf(tree, base, where);
}

/** Reads a belay.yaml or a fleet.yaml, and checks only its version. */
export function readSettingsFile(
  file: string,
  kind: FileKind,
): Pick<Source, 'tree' | 'where'> & { base: string } {
  if (file === '') throw badInput([{ where: '-f', cause: 'is empty', remedy: kind.remedy }]);
  const path = absolutePath(file, process.cwd());
  const yaml = parseSettingsYaml(readTextFile(path, kind), path);
  const where = (keys: KeyPath): string =>
    [`${path}:${yaml.lineOf(keys)}`, dotted(keys)].filter((part) => part !== '').join(': ');

  // A newer format has keys that we do not know: complaints about them would only mislead.
  const version = valueAt(yaml.content, 'version');
  if (typeof version === 'string' && /^\d+$/.test(version) && Number(version) > FORMAT_VERSION) {
    const cause = `format ${version} is newer than this belay, which reads format ${FORMAT_VERSION}`;
    throw badInput([{ where: where(['version']), cause, remedy: 'Update belay.' }]);
  }
  return { tree: yaml.content ?? {}, base: dirname(path), where };
}

export function sourceOf(tree: unknown, base: string, where: Source['where']): Source {
  const { given, problems } = checkSettings(tree, base);
  return {
    given,
    tree,
    problems: problems.map(({ keys, ...problem }) => ({ where: where(keys), ...problem })),
    mirror: checkSettings({ mirror: valueAt(tree, 'mirror') }, base).given.mirror,
    mentions: (...keys) => keys.reduce(valueAt, tree) !== undefined,
    where,
  };
}

function valueAt(tree: unknown, key: string): unknown {
  return (tree as Record<string, unknown> | null)?.[key] ?? undefined;
}

export function flagFor(keys: KeyPath): string {
  const names = keys.filter((key) => typeof key === 'string');
  const words = FLAG_WORDS[names.join('.')] ?? names.join('-');
  return `--${words.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

function dotted(keys: KeyPath): string {
  return keys
    .filter((key) => typeof key === 'string')
    .map((key) => (/^[\w.-]{1,40}$/.test(key) ? key : quote(key)))
    .join('.');
}
