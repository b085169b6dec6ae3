// What systemd and the kernel say of a component's process.
import type { LogLine } from '../reading/log-line.ts';
import { componentOfProgram, isOfTheCluster } from './components.ts';

export interface ProcessNews {
  component: string;
  /** `killed` and `not-run` have their cause in this line. After `exited`, the component's own last line has it. */
  what: 'exited' | 'killed' | 'not-run' | 'started';
}

const UNIT = String.raw`([\w@.-]{1,80})\.service`;
const NEWS: [ProcessNews['what'], RegExp][] = [
  ['not-run', new RegExp(`^${UNIT}: Failed (?:at step|to (?:locate|execute|load environment|run 'start))`)],
  ['killed', new RegExp(`^${UNIT}: (?:Watchdog timeout|A process of this unit has been killed by the OOM)`)],
  ['killed', /[Oo]ut of memory: Kill(?:ed)? process \d{1,10} \(([\w.-]{1,40})\)/],
  // SIGTERM, and the status 143 that follows from it, is an ordinary stop.
  [
    'exited',
    new RegExp(
      `^${UNIT}:? (?:(?:[Mm]ain|Control) process exited,? code=\\w{1,10},? status=(?!0/|15/|143)|Failed with result|start operation timed out|failed\\.)`,
    ),
  ],
  // These units tell systemd when they are ready. The kubelet's is "started" before every crash.
  ['started', /^Started (crio|docker|cri-docker|etcd)\b/],
];
/** The kernel keeps 15 characters of a name. */
const FULL_NAMES: Partial<Record<string, string>> = { 'kube-controller': 'kube-controller-manager' };

export function processNewsIn({ message, level }: LogLine): ProcessNews | undefined {
  if (level !== undefined || !/\.service|of memory|^Started /.test(message)) return undefined;
  for (const [what, pattern] of NEWS) {
    const name = pattern.exec(message)?.[1];
    if (name && isOfTheCluster(name))
      return { component: FULL_NAMES[name] ?? componentOfProgram(name), what };
  }
  return undefined;
}
