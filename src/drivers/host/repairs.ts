import { z } from 'zod';
import type { Runtime } from '../../domain/drivers/host.ts';
import type { Job } from '../../domain/drivers/job.ts';
import { valueOf } from '../../domain/facts/flags-and-config.ts';
import { forgottenOci, missingOciRuntimes } from '../../domain/runtime/runtime.ts';
import type { Edit } from '../../domain/visit/remedies.ts';
import type { ShellCall } from './functions.ts';
import { safeId } from './jobs/jobs.ts';
import { shownFiles } from './preflight/files.ts';
import { startOf } from './preflight/unit.ts';
import type { Remote } from './remote.ts';
import { dropInFor } from './runtimes/cri-o.ts';
import { text } from './shapes.ts';

/** The checkpoints that belay may move. The name comes from a log, so no other is accepted. */
const CHECKPOINTS = [
  'cpu_manager_state',
  'memory_manager_state',
  'dra_manager_state',
  'pod_status_manager_state',
  'allocated_pods_state',
  'actuated_pods_state',
];

interface EditContext {
  remote: Remote;
  runtime: Runtime;
  job: Job;
  subject: string | undefined;
}

/** The shell function and arguments that make each edit, from a fresh look at the node. */
export const EDITS: Record<Edit, (context: EditContext) => Promise<ShellCall> | ShellCall> = {
  async 'restore-oci-paths'({ runtime }) {
    const missing = missingOciRuntimes(await runtime.examine());
    return [
      'restore_oci_paths',
      ...missing.map(({ name, path }) => `${name}=${path.startsWith('/') ? path : ''}`),
    ];
  },

  async 'keep-oci-runtime'({ remote, runtime, job }) {
    const [{ name }, setup] = await Promise.all([runtime.inspect(), runtime.examine()]);
    const maker = name === 'cri-o' ? forgottenOci(setup) : undefined;
    if (!maker) return ['change_nothing'];
    const { path, content } = await dropInFor(remote, maker);
    const { folder } = await remote.ask(['drafts_folder', safeId(job.upgradeId)], z.object({ folder: text }));
    await remote.write(`${folder}/keep-oci-runtime`, content, path);
    return ['replace_file', `${folder}/keep-oci-runtime`, path];
  },

  'unmask-slices': () => ['unmask_slices'],

  'order-services': () => ['order_services'],

  'set-checkpoints-aside': async ({ remote, job, subject }) => [
    'set_checkpoints_aside',
    job.upgradeId,
    String(job.round),
    await kubeletRoot(remote),
    ...(subject !== undefined && CHECKPOINTS.includes(subject) ? [subject] : CHECKPOINTS.slice(0, 2)),
  ],
};

/** The `--root-dir` of the kubelet's next start. */
async function kubeletRoot(remote: Remote): Promise<string> {
  const { root, unit, variables } = await remote.ask(
    ['inspect_kubelet_root'],
    z.object({ root: text.optional(), unit: shownFiles, variables: shownFiles }),
  );
  return (root ?? valueOf(startOf(unit, variables).flags, 'root-dir')) || '/var/lib/kubelet';
}
