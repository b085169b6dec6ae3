import { InvalidArgumentError, Option } from 'commander';
import type { SettingFlags } from '../config/settings.ts';
import {
  DISTRIBUTION_PROGRAMS,
  DISTRIBUTION_RELEASES,
  OTHER_INVENTORIES,
  OTHER_SSH_USERS,
  PROGRAM_KEYS,
} from '../domain/distributions/settings.ts';
import { MAX_CLUSTERS } from '../domain/fleet/fleet.ts';
import { DEMO_OPERATIONS, type DemoOperation } from '../domain/operations/index.ts';
import { LONGEST_REASON } from '../domain/rollout/orders.ts';
import { RUNTIME_NAMES, type RuntimeName } from '../domain/runtime/runtime.ts';
import { ListOption } from './flag-rules.ts';

export interface OutputFlags {
  /** Only a plan has Markdown. */
  output: 'text' | 'json' | 'markdown';
}

export type AccessFlags = Omit<
  SettingFlags,
  | 'to'
  | 'via'
  | 'betweenHops'
  | 'etcdVersion'
  | 'runtimeVersion'
  | 'runtimeSource'
  | 'runtimeSha256'
  | 'imageCommand'
  | 'imageBackCommand'
  | 'ociRuntime'
  | 'ociSha256'
  | 'reboot'
  | 'maxUnavailable'
  | 'maxFailures'
  | 'limit'
  | 'soak'
  | 'controlPlaneSoak'
  | 'window'
  | 'ignore'
>;

interface ReasonFlag {
  reason?: string;
}

export interface PlanFlags extends SettingFlags, OutputFlags, ReasonFlag {
  detailedExitcode?: boolean;
  takeOver?: boolean;
  rehearsal?: boolean;
  out?: string;
}

export interface UpgradeFlags extends PlanFlags {
  plan?: string;
  yes?: boolean;
  detach?: boolean;
}

export interface MaintenanceFlags extends UpgradeFlags {
  dryRun?: boolean;
}

export interface DoctorFlags extends UpgradeFlags {
  fix?: boolean;
}

export interface RestoreFlags extends PlanFlags {
  confirm?: string;
  dryRun?: boolean;
  detach?: boolean;
}

export interface FetchFlags extends SettingFlags, OutputFlags {
  from?: string;
  arch: string[];
  runtime?: RuntimeName;
  source?: string;
}

export interface ReportFlags {
  output: 'markdown' | 'json' | 'html';
}

export interface OperatorCommandFlags extends OutputFlags, ReasonFlag {
  watch?: boolean;
}

export interface InventoryFlags extends OutputFlags {
  inventory: [string, ...string[]];
}

export interface DemoFlags extends OutputFlags {
  nodes: number;
  clusters?: number;
  seed: number;
  faults: 'none' | 'one' | 'all';
  operation: DemoOperation;
}

export const outputOption = new Option('-o, --output <format>', 'with json, progress goes to standard error')
  .choices(['text', 'json'])
  .default('text');

const INVENTORY = `an Ansible inventory (a file, a folder or a program), or ${OTHER_INVENTORIES}; may be repeated`;

const OTHER_VERSIONS = DISTRIBUTION_RELEASES.map(({ example }) => example).join(' or ');

const checksumsOption = (): Option =>
  new Option('--checksums <dir|url>', "take checksums from here; an http mirror's checksums are never used");

const fileOption = (): Option => new Option('-f, --file <file>', 'a belay.yaml; flags override it');

export const accessOptions = [
  fileOption(),
  new Option('--kubeconfig <file>', 'default: $KUBECONFIG, then ~/.kube/config'),
  new Option('--context <name>', "default: the kubeconfig's current context"),
  new ListOption(
    '-i, --inventory <file>',
    `${INVENTORY}; with no kubeconfig, the API is reached through SSH`,
  ),
  new Option('--ssh-user <user>', `root, a user with sudo, or ${OTHER_SSH_USERS}`),
  new Option('--ssh-port <port>', 'default: 22'),
  new Option('--ssh-key <file>', 'default: the agent, then the usual keys in ~/.ssh'),
  new Option('--ssh-passphrase-env <name>', "the variable that holds the key's passphrase"),
  new Option('--ssh-passphrase-file <file>', "the file that holds the key's passphrase"),
  new Option('--sudo-password-env <name>', "the variable that holds sudo's password"),
  new Option('--sudo-password-file <file>', "the file that holds sudo's password"),
  new Option('--ssh-config <file|none>', 'default: ~/.ssh/config, then /etc/ssh/ssh_config'),
  new Option('--known-hosts <file>', 'default: ~/.ssh/known_hosts'),
  new Option('--ssh-login-timeout <duration>', 'how long one login may take (default: 2m)'),
  new Option('--mirror <dir|url>', 'download from here; it holds each official URL as HOST/PATH'),
  checksumsOption(),
].map((option) => option.helpGroup('Reaching the cluster:'));

const checksumOption = new Option(
  '--oci-sha256 <hash>',
  "the checksum of that release's file; crun publishes none",
);

const clusterOptions = [
  new Option('--max-unavailable <count>', 'how many nodes may be out at once, such as 3 or 10% (default: 1)'),
  new Option('--take-over', "replace the operation that holds the cluster's Lease"),
];

const rebootOption = new Option(
  '--reboot <when>',
  'never (the default), if-needed as a last remedy, or always',
);
const reasonOption = new Option(
  '--reason <text>',
  'why, for the report, the Events and the webhooks',
).argParser(reasonIn);
const detachOption = new Option('-d, --detach', 'return once it is under way');

const targetOptions = [
  new Option(
    '--to <version>',
    `the Kubernetes version to reach: 1.34.3, 1.34 for its newest patch, or ${OTHER_VERSIONS}`,
  ),
  new ListOption(
    '--via <versions>',
    'the releases to pass through, such as 1.32.3,1.33.4 (default: the newest)',
    commaList,
  ),
  new Option('--etcd-version <version>', 'the etcd version to reach, where etcd runs as a host service'),
  new Option(
    '--runtime-version <version>',
    "the containerd, CRI-O or Docker version to reach; CRI-O follows Kubernetes' minor by default",
  ),
  new Option('--runtime-sha256 <hash>', "the checksum of that release's archive; Docker publishes none"),
  new Option('--oci-runtime <name[@version]>', 'runc or crun; by default each node keeps its own'),
  checksumOption,
];

const policyOptions = [
  new ListOption('--ignore <id>', 'override the blockers with this id; may be repeated', commaList),
  ...clusterOptions,
  new ListOption(
    '--limit <nodes>',
    'only these: names, KEY=VALUE labels, groups, control-plane or workers',
    commaList,
  ),
  new Option('--max-failures <count>', 'how many failed workers to skip (default: 0)'),
  new Option('--soak <duration>', 'how long to watch the first worker of each kind'),
  new ListOption('--window <when>', 'such as "Sat 22:00-04:00 Europe/Berlin"; may be repeated'),
];

export const planOptions = [
  ...targetOptions,
  new Option(
    '--runtime-source <auto|package|archive>',
    "for a runtime that a package owns: the node's repositories, or plain files beside it (default: auto)",
  ),
  ...DISTRIBUTION_PROGRAMS.map(({ key, help }) => new Option(`--${key} <program>`, help)),
  new Option(
    '--image-command <line>',
    'the command that stages the new image on an immutable node, without rebooting',
  ),
  new Option('--image-back-command <line>', 'the command that returns an immutable node to its old image'),
  new Option('--between-hops <what>', 'wait for belay resume (the default), or continue'),
  rebootOption,
  ...policyOptions,
  new Option('--control-plane-soak <duration>', 'how long the new control plane can be rolled back'),
];

export const rehearsalOption = new Option(
  '--no-rehearsal',
  'do not try the upgrade on a copy of the control plane',
);

export const planFormatOption = new Option('-o, --output <format>', 'markdown suits a change ticket')
  .choices(['text', 'json', 'markdown'])
  .default('text');

export const exitCodeOption = new Option(
  '--detailed-exitcode',
  'exit with 5 in place of 0 if the plan changes something',
);

export const planOutputOptions = [
  exitCodeOption,
  new Option('--out <file>', 'save the plan for review, and for belay upgrade --plan'),
  planFormatOption,
];

/** A saved plan has its own value for each of these options. */
export function savedPlanOption(options: Option[]): Option {
  return new Option('--plan <file>', 'run just this saved plan, if the cluster is still as it was').conflicts(
    options
      .map((option) => option.attributeName())
      .filter((name) => name !== 'takeOver' && !PROGRAM_KEYS.includes(name)),
  );
}

export const restoreOptions = [
  new Option('--dry-run', 'show what it would discard and do, and stop there'),
  new Option('--confirm <name>', "the cluster's name, in place of typing it"),
  detachOption,
  reasonOption,
  ...clusterOptions,
];

export const fetchOptions = [
  new Option('--mirror <dir>', 'the folder to fill'),
  ...targetOptions,
  new Option('--from <version>', "the cluster's version now, if it is several minors away").argParser(
    minorIn,
  ),
  new ListOption('--arch <names>', "the nodes' architectures, such as amd64,arm64", archesIn).default(
    ['amd64'],
    'amd64',
  ),
  new Option('--runtime <name>', 'default: inferred from --runtime-version').choices(RUNTIME_NAMES),
  new Option('--source <dir|url>', 'another mirror to copy from, in place of the official sites'),
  checksumsOption(),
  fileOption(),
];

export const doctorOptions = [
  new Option('--fix', 'repair what is found, as a durable workflow'),
  new Option(
    '--oci-runtime <name@version>',
    'the release to fetch for a node that has lost its only OCI runtime',
  ),
  checksumOption,
  rebootOption,
  ...clusterOptions,
];

export const upgradeOptions = [
  new Option('-y, --yes', 'do not ask before starting'),
  detachOption,
  reasonOption,
];

export const dryRunOption = new Option('--dry-run', 'show the plan, and stop there');

function maintenanceOptions(...own: Option[]): Option[] {
  const out = new Option('--out <file>', 'save the plan for review and for --plan, and stop there');
  return [
    ...own,
    ...policyOptions,
    dryRunOption,
    out,
    exitCodeOption,
    savedPlanOption([...own, ...policyOptions, out]),
    ...upgradeOptions,
    planFormatOption,
    ...accessOptions,
  ];
}

export const patchChoices = [
  new Option('--security-only', 'install only security updates, and what they need'),
  new Option('--reboot <when>', 'never, if-needed (the default), or always'),
];

export const patchOptions = maintenanceOptions(...patchChoices);

export const ifNeededOption = new Option(
  '--if-needed',
  'only the nodes that have a new kernel or library, or that ask for a reboot',
);

export const rebootOptions = maintenanceOptions(ifNeededOption);

export const runOptions = maintenanceOptions(
  new Option('--reboot <when>', 'after the command: never (the default), if-needed, or always'),
);

export const renewalOptions = maintenanceOptions();

export const migrationOptions = maintenanceOptions();

export const rotationOptions = maintenanceOptions(
  new Option('--back', 'return to the old CA, from a rotation that has not ended'),
);

export const operatorCommandOptions = [
  new Option('-w, --watch', 'follow the operation afterwards'),
  reasonOption,
  outputOption,
];

export const reportOption = new Option('-o, --output <format>', 'html is one self-contained page')
  .choices(['markdown', 'json', 'html'])
  .default('markdown');

export const allOption = new Option('--all', 'every finished worker node, within maxUnavailable');

export const controlPlaneOption = new Option(
  '--control-plane',
  'the control plane of every node, with every write kept',
).conflicts('all');

export const inventoryOption = new ListOption('-i, --inventory <file>', INVENTORY).makeOptionMandatory();

export const hostKeysOption = new Option(
  '--confirm <digest>',
  'add the keys that an earlier run listed, in place of asking',
);

export const demoOptions = [
  new Option('--operation <name>', 'what to show').choices(DEMO_OPERATIONS).default('upgrade'),
  new Option('--nodes <count>', 'the size of the simulated cluster').argParser(integerIn(2, 5000)).default(6),
  new Option('--clusters <count>', 'show a fleet of this many such clusters').argParser(
    integerIn(2, MAX_CLUSTERS),
  ),
  new Option('--seed <number>', 'the same seed gives the same faults')
    .argParser(integerIn(0, 2 ** 32 - 1))
    .default(1),
  new Option('--faults <which>', 'what goes wrong').choices(['none', 'one', 'all']).default('one'),
];

function reasonIn(text: string): string {
  if (text.length <= LONGEST_REASON) return text.trim().replace(/\s+/g, ' ');
  throw new InvalidArgumentError(`It may have at most ${LONGEST_REASON} characters.`);
}

export function commaList(words: string): string[] {
  return words.split(',');
}

function minorIn(text: string): string {
  const minor = /^v?(1\.[1-9]\d?)(\.\d+)?$/.exec(text)?.[1];
  if (minor) return minor;
  throw new InvalidArgumentError('It must be a version such as 1.31 or 1.31.4.');
}

function archesIn(text: string): string[] {
  const known = ['amd64', 'arm64', 'ppc64le', 's390x'];
  const arches = [...new Set(text.split(',').map((arch) => arch.trim()))];
  if (arches.every((arch) => known.includes(arch))) return arches;
  throw new InvalidArgumentError(`It must be one or more of ${known.join(', ')}.`);
}

export function integerIn(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}
