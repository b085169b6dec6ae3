import { delimiter, isAbsolute } from 'node:path';
import { isFolder } from '../files/read.ts';

import { addonsToUpgrade } from '../domain/addons/settings.ts';
import { byProgram, releasesLike } from '../domain/distributions/settings.ts';
import type { HealthGate, Hook } from '../domain/integrations/integrations.ts';
import type { PlanTarget } from '../domain/plan/plan.ts';
import { type Access, DEFAULT_SPEC, type RolloutPolicy, type Spec } from '../domain/spec.ts';
import { seriesOf, versionIn } from '../domain/version.ts';
import { secretSource } from './integrations.ts';
import { absolutePaths } from './paths.ts';
import { badInput, type InputProblem } from './problems.ts';
import type { Given } from './schema.ts';
import { inOrder, readSources, type SettingFlags, type Source } from './sources.ts';

export type { SettingFlags };

const NO_TARGET: InputProblem = {
  where: '--to',
  cause: 'no target version is given',
  remedy:
    'Pass one, such as --to 1.34.3, or set "to" in belay.yaml. To change only the runtime, etcd or the image, pass --runtime-version, --oci-runtime, --etcd-version or --image-command.',
};

/** Everything that an upgrade needs. Flags override the file, which overrides the defaults. */
export function loadSettings(
  flags: SettingFlags,
  purpose: PlanTarget['purpose'] | 'saved' | 'certs' = 'upgrade',
  read = readSources(flags),
): { spec: Spec; access: Access } {
  const sources = inOrder(read);
  const problems = problemsOf(sources);
  if (purpose === 'upgrade' && !sources.some(namesTarget)) problems.push(NO_TARGET);
  if (purpose === 'upgrade' && problems.length === 0) problems.push(...halfGiven(sources));
  if (problems.length > 0) throw badInput(problems);

  // Record KUBECONFIG now: the Temporal worker may be restarted from a shell where it names another cluster.
  // In a fleet it cannot be every cluster's, so it counts only for a cluster that names its context.
  const access = accessOf(sources);
  const kubeconfig = read.ofFleet && access.context === undefined ? undefined : kubeconfigOfEnvironment();
  const isOfCertificates = purpose === 'certs' || purpose === 'renewal' || purpose === 'rotation';
  return {
    spec: specOf(merge(sources)),
    access: {
      ...(kubeconfig && { kubeconfig }),
      ...(isOfCertificates && { keysStayOnNodes: true }),
      ...access,
    },
  };
}

/** For `fetch`, whose mirror need not exist yet. */
export function loadMirrorSettings(flags: SettingFlags): { spec: Spec; mirror: string; checksums?: string } {
  const sources = inOrder(readSources(flags));
  const problems = sources.flatMap((source) => source.problems);
  if (!sources.some(namesTarget)) problems.push(NO_TARGET);
  if (problems.length === 0) problems.push(...halfGiven(sources));
  const given = merge(sources);
  const unfetched = given.to && releasesLike(given.to)?.whyNotFetched(given.to);
  if (unfetched) problems.push({ where: '--to', ...unfetched });
  if (problems.length > 0) throw badInput(problems);
  if (given.mirror && isAbsolute(given.mirror))
    return { spec: specOf(given), mirror: given.mirror, checksums: given.checksums };
  throw badInput([
    { where: '--mirror', cause: 'names no folder to fill', remedy: 'Pass one, such as --mirror ./mirror.' },
  ]);
}

/** Returns only the access settings that were given, so that the result can be spread over the stored ones. */
export function loadAccess(flags: SettingFlags, read = readSources(flags)): Access {
  const sources = inOrder(read);
  const problems = problemsOf(sources);
  if (problems.length > 0) throw badInput(problems);
  return accessOf(sources);
}

function namesTarget(source: Source): boolean {
  const keys = [
    ['to'],
    ['runtime', 'version'],
    ['runtime', 'oci'],
    ['etcd', 'version'],
    ['image', 'command'],
  ] as const;
  // A file with a problem gives nothing, so its addons may have been its target.
  const movesAddons =
    source.problems.length > 0 ? source.mentions('addons') : addonsToUpgrade(source.given).length > 0;
  return movesAddons || keys.some(([key, ...below]) => source.mentions(key, ...below));
}

/** Finds settings that are given without another that they need. */
function halfGiven(sources: Source[]): InputProblem[] {
  const { via = [], runtime, image } = merge(sources);
  const problems: InputProblem[] = [];
  const refuse = (keys: [keyof Given, ...string[]], cause: string, remedy: string): void => {
    const source = sources.findLast((each) => each.mentions(...keys));
    if (source) problems.push({ where: source.where(keys), cause, remedy });
  };
  if (runtime?.ociSha256 && !runtime.oci?.version) {
    const remedy = 'Name it with --oci-runtime, as in crun@1.21, or leave the checksum out.';
    refuse(['runtime', 'ociSha256'], 'is the checksum of a release that is not named', remedy);
  }
  // Only the flag is refused: belay.yaml may hold backCommand for runs that each give their own --image-command.
  if (!image?.command && sources.at(-1)?.given.image?.backCommand) {
    refuse(['image', 'backCommand'], 'needs --image-command too', 'Give both, or neither.');
  }
  const releases = [...new Set(via)];
  if (new Set(releases.map(seriesOf)).size < releases.length) {
    refuse(['via'], 'names two releases of one minor', 'Name one release of each minor on the way.');
  }
  return problems;
}

/** A section is merged key by key. A list is replaced whole. */
function merge(sources: Source[]): Given {
  const merged: Record<string, unknown> = {};
  for (const [key, value] of sources.flatMap(({ given }) => Object.entries<unknown>({ ...given }))) {
    const isSection = typeof value === 'object' && !Array.isArray(value);
    merged[key] = isSection ? { ...(merged[key] as object | undefined), ...value } : value;
  }
  return merged;
}

function problemsOf(sources: Source[]): InputProblem[] {
  const problems = sources.flatMap((source) => [...source.problems, ...secretsGivenTwice(source)]);

  // Only the mirror that will be used has to exist on this machine.
  const source = sources.findLast((each) => each.mentions('mirror'));
  const mirror = source?.mirror;
  if (source && mirror !== undefined && isAbsolute(mirror) && !isFolder(mirror)) {
    const remedy = 'Give a folder that exists, or a URL that starts with http:// or https://.';
    problems.push({ where: source.where(['mirror']), cause: `there is no folder ${mirror}`, remedy });
  }
  return problems;
}

export function specOf(given: Given): Spec {
  const { oci, ociSha256, ...runtime } = given.runtime ?? {};
  const { to, via, betweenHops, etcd = {}, downloadOnNodes, ignore } = given;
  const releases = to && releasesLike(to);
  const { command, backCommand } = given.image ?? {};
  const { gracePeriod, ...drain } = given.drain ?? {};
  const defaults = structuredClone(DEFAULT_SPEC);
  return {
    ...(given.name && { name: given.name }),
    ...(releases ? { to: versionIn(to), [releases.key]: `v${to}` } : { to }),
    ...(command && { image: { stage: command, back: backCommand } }),
    ...(via && { via }),
    ...(betweenHops && { betweenHops }),
    ...(Object.keys(etcd).length > 0 && { etcd }),
    ...(downloadOnNodes !== undefined && { downloadOnNodes }),
    runtime: { ...defaults.runtime, ...runtime, ...(oci && { oci: { ...oci, sha256: ociSha256 } }) },
    reboot: given.reboot ?? defaults.reboot,
    ...maxUnavailableOf(given),
    ...policyOf(given),
    ...(ignore && { ignore }),
    drain: { ...defaults.drain, ...drain, ...(gracePeriod && { gracePeriodMs: gracePeriod }) },
    ...(given.notify?.length && { notify: given.notify }),
    kubeadm: { ...defaults.kubeadm, ...given.kubeadm },
    deadlinesMs: { ...defaults.deadlinesMs, ...given.deadlines },
    pollIntervalMs: given.pollInterval ?? defaults.pollIntervalMs,
    settleMs: given.settle ?? defaults.settleMs,
  };
}

function maxUnavailableOf({
  maxUnavailable: share,
}: Given): Pick<Spec, 'maxUnavailable' | 'maxUnavailablePercent'> {
  const { maxUnavailable } = DEFAULT_SPEC;
  if (share?.endsWith('%')) return { maxUnavailable, maxUnavailablePercent: parseInt(share, 10) };
  return { maxUnavailable: Number(share ?? maxUnavailable) };
}

/** An empty list of health gates or pools counts as not given. */
function policyOf(given: Given): RolloutPolicy {
  const policy = {
    maxUnavailablePer: given.maxUnavailablePer,
    maxFailures: given.maxFailures,
    limit: given.limit,
    poolOrder: given.poolOrder,
    soakMs: given.soak,
    controlPlaneSoakMs: given.controlPlaneSoak,
    windows: given.windows,
    approval: given.approval,
    hooks: given.hooks,
    gates: given.gates,
    clusterHooks: given.clusterHooks,
    clusterGates: given.clusterGates,
    addons: given.addons,
    newNodes: given.newNodes,
  };
  return Object.fromEntries(
    Object.entries(policy).filter(([, value]) =>
      Array.isArray(value) ? value.length > 0 : value !== undefined,
    ),
  );
}

/** Reads each source on its own, so that `--sudo-password-env` overrides belay.yaml's `passwordFile`. */
function accessOf(sources: Source[]): Access {
  const entries = sources.flatMap(
    ({ given: { kubeconfig, context, inventory, ssh, sudo, mirror, checksums, ...others } }) =>
      Object.entries<unknown>({
        kubeconfig,
        context,
        inventory: inventorySourcesOf(inventory),
        ...byProgram((key) => others[key]),
        sshUser: ssh?.user,
        sshPort: ssh?.port,
        sshKey: ssh?.key,
        sshPassphrase: secretSource(ssh?.passphraseEnv, ssh?.passphraseFile),
        sshConfig: ssh?.config,
        knownHosts: ssh?.knownHosts,
        sshLoginTimeoutMs: ssh?.loginTimeout,
        sudoPassword: secretSource(sudo?.passwordEnv, sudo?.passwordFile),
        mirror,
        checksums,
      } satisfies Access),
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function inventorySourcesOf([path, ...morePaths]: string[] = []): Access['inventory'] {
  if (path === undefined) return undefined;
  return { path, ...(morePaths.length > 0 && { morePaths }), workingFolder: process.cwd() };
}

function secretsGivenTwice(source: Source): InputProblem[] {
  return (
    [
      ['ssh', 'passphrase'],
      ['sudo', 'password'],
    ] as const
  )
    .filter(
      ([section, name]) => source.mentions(section, `${name}Env`) && source.mentions(section, `${name}File`),
    )
    .map(([section, name]) => ({
      where: source.where([section, `${name}File`]),
      cause: `a variable is named for the ${name} too`,
      remedy: 'Name either a variable or a file.',
    }));
}

function kubeconfigOfEnvironment(): string | undefined {
  return absolutePaths(process.env.KUBECONFIG ?? '', process.cwd()).join(delimiter) || undefined;
}

/** Checks the folders of hooks and health gates on this machine now, so that none fails in the middle of a rollout. */
export function requireScriptFolders({ hooks, gates = [], clusterHooks, clusterGates }: RolloutPolicy): void {
  const problems = [
    ...Object.entries({ hooks, clusterHooks, clusterGates }).flatMap(([key, lists = {}]) =>
      Object.entries<(Hook | HealthGate)[]>(lists).map(([point, each]) => [`${key}.${point}`, each] as const),
    ),
    ['gates', gates] as const,
  ].flatMap(([where, scripts]) =>
    scripts.flatMap((script) =>
      'folder' in script && script.folder !== undefined && !isFolder(script.folder)
        ? {
            where,
            cause: `there is no folder ${script.folder} to run the command in`,
            remedy:
              'Create it, or correct the folder setting. With --plan, give -f the current path of belay.yaml.',
          }
        : [],
    ),
  );
  if (problems.length > 0) throw badInput(problems);
}
