/** A change to a node's files that restarts nothing. */
export type Edit =
  'restore-oci-paths' | 'keep-oci-runtime' | 'unmask-slices' | 'order-services' | 'set-checkpoints-aside';

interface Procedure {
  title: string;
  edit?: Edit;
  /** Each level includes those before it. Only `pods` and `machine` stop containers. */
  restarts?: 'kubelet' | 'runtime' | 'pods' | 'machine';
}

const TABLE = {
  'restore-oci-path': { title: "restore the OCI runtime's path", edit: 'restore-oci-paths' },
  'order-services': {
    title: 'start the kubelet after the runtime',
    edit: 'order-services',
    restarts: 'kubelet',
  },
  'restart-kubelet': { title: 'restart the kubelet', edit: 'unmask-slices', restarts: 'kubelet' },
  'set-checkpoints-aside': {
    title: 'set the checkpoint aside',
    edit: 'set-checkpoints-aside',
    restarts: 'kubelet',
  },
  'keep-oci-runtime': {
    title: 'return to the old OCI runtime',
    edit: 'keep-oci-runtime',
    restarts: 'runtime',
  },
  'restart-runtime': { title: 'restart the runtime', restarts: 'runtime' },
  'restart-containers': { title: 'restart the runtime and its containers', restarts: 'pods' },
  'recreate-pods': { title: 'recreate every pod', restarts: 'pods' },
  reboot: { title: 'reboot', restarts: 'machine' },
} satisfies Record<string, Procedure>;

export type Remedy = keyof typeof TABLE;

export const REMEDIES: Record<Remedy, Procedure> = TABLE;

const MILDEST_FIRST = Object.keys(TABLE) as Remedy[];

/** By the id of a failure. */
const ESCALATIONS: Record<string, Remedy[] | undefined> = {
  'oci-runtime-switched': ['keep-oci-runtime', 'recreate-pods', 'reboot'],
  'runtime-not-restarted': ['restart-runtime', 'recreate-pods', 'reboot'],
  'oci-runtime-missing': ['restore-oci-path', 'recreate-pods', 'reboot'],
  'kubepods-slice-missing': ['restart-kubelet', 'restart-runtime', 'reboot'],
  'kubelet-before-runtime': ['order-services', 'restart-runtime', 'reboot'],

  'kubelet-not-restarted': ['restart-kubelet'],
  'kubelet-checkpoint-rejected': ['set-checkpoints-aside'],
  'containers-orphaned': ['recreate-pods', 'reboot'],
  'containerd-shim-mismatch': ['recreate-pods', 'reboot'],
  'runtime-down': ['restart-runtime', 'recreate-pods', 'reboot'],
  'kubelet-down': ['restart-kubelet', 'reboot'],
  'pods-cannot-start': ['restart-kubelet', 'restart-runtime', 'reboot'],
};

/** Both become `restart-containers` if restarting the runtime stops its containers anyway. */
const RESTARTS_RUNTIME: Remedy[] = ['restart-runtime', 'recreate-pods'];

/** The remedies for all of these failures, mildest first. */
export function escalationFor(failureIds: string[], mayReboot: boolean, restartStopsPods = false): Remedy[] {
  const known = failureIds
    .flatMap((id) => (Object.hasOwn(ESCALATIONS, id) ? (ESCALATIONS[id] ?? []) : []))
    .map((remedy) => (restartStopsPods && RESTARTS_RUNTIME.includes(remedy) ? 'restart-containers' : remedy));
  return MILDEST_FIRST.filter((remedy) => known.includes(remedy) && (mayReboot || remedy !== 'reboot'));
}

/** Hands out remedies mildest first, each once. More may be added as further failures show. */
export class Escalation {
  private readonly known = new Set<Remedy>();
  private readonly taken = new Set<Remedy>();

  add(remedies: Remedy[]): void {
    for (const remedy of remedies) this.known.add(remedy);
  }

  get isSpent(): boolean {
    return this.taken.size === this.known.size;
  }

  take(): Remedy | undefined {
    const next = MILDEST_FIRST.find((remedy) => this.known.has(remedy) && !this.taken.has(remedy));
    if (next) this.taken.add(next);
    return next;
  }
}

/** A kubelet checkpoint records the resources of running pods, so it may be removed only after a drain. */
export function needsDrain(remedy: Remedy): boolean {
  const { restarts, edit } = REMEDIES[remedy];
  return restarts === 'pods' || restarts === 'machine' || edit === 'set-checkpoints-aside';
}

/** What it took to get a node through its proof. */
export interface Remediation {
  failures: string[];
  remedies: Remedy[];
}

export function describeRemediation({ failures, remedies }: Remediation): string {
  return `${failures.join(', ')}: ${remedies.map((remedy) => REMEDIES[remedy].title).join(', then ')}`;
}
