import { statSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';

import type { Aim } from '../domain/plan.ts';
import { type Access, DEFAULT_SPEC, type Spec } from '../domain/spec.ts';
import { absolutePaths } from './paths.ts';
import { badInput, type Problem } from './problems.ts';
import type { Given } from './schema.ts';
import { fromFile, fromFlags, type SettingFlags, type Source } from './sources.ts';

export type { SettingFlags };

const NO_TARGET: Problem = {
  where: '--to',
  cause: 'no target version is given',
  remedy:
    'Pass one, such as --to 1.34.3, or set "to" in belay.yaml. To change only the runtime, pass --runtime-version or --oci-runtime.',
};

/** Everything that an upgrade needs. Flags override the file, which overrides the defaults. */
export function loadSettings(
  flags: SettingFlags,
  purpose: Aim['purpose'] = 'upgrade',
): { spec: Spec; access: Access } {
  const sources = sourcesOf(flags);
  const given = merge(sources);
  const problems = problemsOf(sources);
  if (purpose === 'upgrade' && !sources.some(namesTarget)) problems.push(NO_TARGET);
  if (problems.length > 0) throw badInput(problems);

  // The worker may be started again from a shell whose KUBECONFIG names another cluster.
  const kubeconfig = given.kubeconfig ?? kubeconfigOfEnvironment();
  return { spec: specOf(given), access: accessOf({ ...given, kubeconfig }) };
}

/** Only the references that were given, so that the result can be spread over stored ones. */
export function loadAccess(flags: SettingFlags): Access {
  const sources = sourcesOf(flags);
  const problems = problemsOf(sources);
  if (problems.length > 0) throw badInput(problems);
  return accessOf(merge(sources));
}

function namesTarget(source: Source): boolean {
  return source.mentions('to') || source.mentions('runtime', 'version') || source.mentions('runtime', 'oci');
}

/** The later overrides the earlier. */
function sourcesOf(flags: SettingFlags): Source[] {
  return flags.file === undefined ? [fromFlags(flags)] : [fromFile(flags.file), fromFlags(flags)];
}

function merge(sources: Source[]): Given {
  return sources.reduce<Given>(
    (merged, { given }) => ({
      ...merged,
      ...given,
      ssh: { ...merged.ssh, ...given.ssh },
      runtime: { ...merged.runtime, ...given.runtime },
    }),
    {},
  );
}

function problemsOf(sources: Source[]): Problem[] {
  const problems = sources.flatMap((source) => source.problems);

  // Only the mirror that will be used has to exist on this machine.
  const source = sources.findLast((each) => each.mentions('mirror'));
  const mirror = source?.mirror;
  if (source && mirror !== undefined && isAbsolute(mirror) && !isFolder(mirror)) {
    const remedy = 'Give a folder that exists, or a URL that starts with http:// or https://.';
    problems.push({ where: source.where(['mirror']), cause: `there is no folder ${mirror}`, remedy });
  }
  return problems;
}

function specOf(given: Given): Spec {
  const { oci, ociSha256, ...runtime } = given.runtime ?? {};
  const defaults = structuredClone(DEFAULT_SPEC);
  return {
    to: given.to,
    runtime: { ...runtime, ...(oci && { oci: { ...oci, sha256: ociSha256 } }) },
    reboot: given.reboot ?? defaults.reboot,
    maxUnavailable: given.maxUnavailable ?? defaults.maxUnavailable,
    drain: { ...defaults.drain, ...given.drain },
    kubeadm: { ...defaults.kubeadm, ...given.kubeadm },
    deadlinesMs: { ...defaults.deadlinesMs, ...given.deadlines },
    pollIntervalMs: given.pollInterval ?? defaults.pollIntervalMs,
    settleMs: given.settle ?? defaults.settleMs,
  };
}

function accessOf({ kubeconfig, context, ssh, mirror }: Given): Access {
  const access: Access = {
    kubeconfig,
    context,
    sshUser: ssh?.user,
    sshPort: ssh?.port,
    sshKey: ssh?.key,
    knownHosts: ssh?.knownHosts,
    mirror,
  };
  return Object.fromEntries(Object.entries(access).filter(([, value]) => value !== undefined));
}

function kubeconfigOfEnvironment(): string | undefined {
  return absolutePaths(process.env.KUBECONFIG ?? '', process.cwd()).join(delimiter) || undefined;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
