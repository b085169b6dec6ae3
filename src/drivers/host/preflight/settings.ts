/** The settings with which a node's kubelet and control plane would start, and the files that they name. */
import { z } from 'zod';
import { configOf, flagsIn, isConfig, leavesOf, type Flag } from '../../../domain/facts/flags-and-config.ts';
import type { KubeletSetup, NamedFile } from '../../../domain/facts/host-conditions.ts';
import { parseJson } from '../../../domain/json.ts';
import { decoded } from '../shapes.ts';
import { filesNamedBy, isInItsOwnFile, podsIn, type StaticPod } from '../static-pods/manifests.ts';
import { documentsIn, shownFiles, type ShownFile } from './files.ts';
import { filesOfKubelet } from './named-files.ts';
import { startOf } from './unit.ts';

/** What the shell function `describe_settings` prints. */
export const SETTINGS = z.object({
  commandLine: decoded.optional(),
  unit: shownFiles,
  variables: shownFiles,
  config: shownFiles,
  dropIn: shownFiles,
  checkpoint: shownFiles,
  kubeconfig: shownFiles,
  manifest: shownFiles,
});

interface Settings {
  pods: StaticPod[];
  /** Set only if systemd runs the kubelet. */
  kubelet?: KubeletSetup;
  named: NamedFile[];
  kubeconfigs: ShownFile[];
  /** The files that the kubelet's unit names, and that the node lacks. */
  missing: NamedFile[];
}

export function settingsIn(seen: z.infer<typeof SETTINGS>, alsoNamed: NamedFile[] = []): Settings {
  const pods = podsIn(seen.manifest);
  const { flags, missing } = startOf(seen.unit, seen.variables);
  const kubelet = seen.unit.length > 0 ? kubeletIn(seen, flags) : undefined;
  // With no kubelet unit, these paths are inside a container.
  const named = kubelet
    ? [...alsoNamed, ...filesOfKubelet(kubelet), ...pods.filter(isInItsOwnFile).flatMap(filesNamedBy)]
    : [];
  // A worker node may have an old copy of admin.conf that nothing reads.
  const kubeconfigs = seen.kubeconfig.filter(
    ({ path }) => pods.length > 0 || named.some((file) => file.path === path),
  );
  return { pods, kubelet, named, kubeconfigs, missing };
}

function kubeletIn(seen: z.infer<typeof SETTINGS>, flags: Flag[]): KubeletSetup {
  const { path, content, modifiedMs } = seen.config[0] ?? { path: '', content: '', modifiedMs: 0 };
  const [config] = documentsIn(content);
  const dropIns = seen.dropIn.flatMap((file) => documentsIn(file.content)).filter(isConfig);
  const runningFlags =
    seen.commandLine === undefined ? undefined : flagsIn(seen.commandLine.split('\0').filter(Boolean));
  // Take a value with a systemd specifier, such as %H, from the running kubelet, where it is expanded.
  const filledIn = (next: Flag): Flag => {
    const running = /%[a-z%]/i.test(next.value) && runningFlags?.findLast(({ name }) => name === next.name);
    return running ? { ...running, source: next.source } : next;
  };
  return {
    flags: flags.map(filledIn),
    runningFlags,
    configPath: path,
    config: isConfig(config) ? config : {},
    dropIns: configOf(dropIns.flatMap((dropIn) => leavesOf(dropIn))),
    configModifiedMs: modifiedMs,
    configFlaw: path && !isConfig(config) ? 'it is not valid YAML' : undefined,
    checkpoints: seen.checkpoint.flatMap((file) => {
      const policy = z.object({ policyName: z.string() }).safeParse(parseJson(file.content)).data?.policyName;
      return policy ? [{ path: file.path, policy }] : [];
    }),
  };
}
