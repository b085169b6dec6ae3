import { isIPv6 } from 'node:net';
import { z } from 'zod';
import type { Machine, Runtime } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import { BOOT_TOOLS } from '../../../domain/facts/boot-loader.ts';
import { KUBELET_AT_BOOT } from '../../../domain/facts/host.ts';
import type { NetworkTarget } from '../../../domain/proof/network.ts';
import { quote } from '../../ssh/quote.ts';
import { processOf } from '../cri/cri.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { EDITS } from '../repairs.ts';
import { flag, lines, once, text } from '../shapes.ts';

/** The port on which belay probes other pods. Nothing listens there, so no workload is disturbed. */
const DISCARD_PORT = 9;

const words = text.transform((line) => line.split(/\s+/).filter(Boolean)).default([]);
const BOOT_LOADER = z.object({
  tool: once(z.enum(BOOT_TOOLS)).optional(),
  running: words,
  configured: words,
});

export function machine(remote: Remote, runtime: Runtime): Machine {
  return {
    async inspect() {
      const state = await remote.ask(
        ['inspect_machine'],
        z.object({ kubeletOutlastsRuntime: flag.optional(), missingSlice: lines }),
      );
      return { kubeletOutlastsRuntime: state.kubeletOutlastsRuntime, missingSlices: state.missingSlice };
    },
    slowness: () => remote.slowness(),
    edit: async (job, edit, subject) =>
      runJob(remote, job, await EDITS[edit]({ remote, runtime, job, subject })),
    rebootReasons: async () => (await remote.ask(['reboot_reasons'], z.object({ reason: lines }))).reason,
    reboot: (job) => runJob(remote, job, ['reboot_node', job.upgradeId, String(job.round)]),
    boot: ({ upgradeId, round }) =>
      remote.ask(
        ['inspect_boot', safeId(upgradeId), String(round)],
        z.object({ isNew: flag, kubelet: once(z.enum(KUBELET_AT_BOOT)) }),
      ),
    cgroupVersion: async () =>
      (await remote.ask(['inspect_cgroups'], z.object({ hasCgroupV2: flag }))).hasCgroupV2 ? 2 : 1,
    async bootLoader() {
      const { tool, running, configured } = await remote.ask(['inspect_boot_loader'], BOOT_LOADER);
      return tool && { tool, running, configured };
    },
    bootCgroupV2: (job, tool) => runJob(remote, job, ['boot_cgroup_v2', job.upgradeId, tool]),
    restoreBootSettings: (job) => runJob(remote, job, ['restore_boot_settings', job.upgradeId]),
    stageImage: (job, files, command, variables) =>
      runJob(remote, job, ['stage_image', job.upgradeId, files, command, ...assignmentsOf(variables)]),
    // The script is sent in base64, since a job's argument cannot hold a line break.
    runHook: (job, script, variables) =>
      runJob(remote, job, ['run_hook', Buffer.from(script).toString('base64'), ...assignmentsOf(variables)]),
    runCommand(job, command, variables) {
      const script = Buffer.from(`exec ${quote(command)}`).toString('base64');
      const round = String(job.round);
      return runJob(remote, job, ['run_command', job.upgradeId, round, script, ...assignmentsOf(variables)]);
    },
    async reach(containerId, targets) {
      if (targets.length === 0) return [];
      const pid = await processOf(remote, containerId);
      if (pid === undefined)
        throw new BelayError('unreachable', 'the runtime names no process of the probe pod');
      const { reached } = await remote.ask(
        ['probe_network', String(pid), ...targets.map(probeOf)],
        z.object({ reached: lines }),
      );
      return targets.filter((target) => reached.includes(probeOf(target)));
    },
  };
}

function assignmentsOf(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

function probeOf(target: NetworkTarget): string {
  if (target.kind === 'dns') return 'dns';
  const host = isIPv6(target.address) ? `[${target.address}]` : target.address;
  return target.kind === 'pod'
    ? `pod=http://${host}:${DISCARD_PORT}`
    : `service=https://${host}:${target.port}/livez`;
}
