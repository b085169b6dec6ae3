// Rules over the rows of `kubectl get nodes`, with or without `-o wide`.
import type { Rule, Sign } from '../rule.ts';

const GAP = String.raw`[\s|]{0,120}`;
const NAME = String.raw`(?<![\w.:/-])(?<node>[a-z0-9][a-z0-9.-]{0,252})`;
const ROLES_AND_AGE = String.raw`[<a-z][a-z0-9,.>-]{1,80}?${GAP}\d[\dsmhdy]{1,9}`;
/** Stops short of the next row, whose runtime is another node's. */
const CRIO = String.raw`(?:(?!Ready|://).){1,400}(?<subject>cri-o://1\.(?<crio>\d{1,3})(?:\.\d{1,3})?)`;

/** Matches a whole row, so that a status quoted in a sentence does not match. */
function row(cordon: string, rest = ''): RegExp {
  const status = `(?:Ready|NotReady|Unknown)${cordon}`;
  return new RegExp([NAME, status, ROLES_AND_AGE, String.raw`v1\.(?<kubelet>\d{1,3})\.${rest}`].join(GAP));
}

/** CRI-O's minor version follows that of Kubernetes. No other runtime's does. */
const crioRow: Sign = { keyword: 'cri-o://', pattern: row('(?:,SchedulingDisabled)?', CRIO) };
const crioLags: Sign['when'] = ({ crio, kubelet }) => Number(crio) < Number(kubelet);

export const runtimeNotRestarted = {
  id: 'runtime-not-restarted',
  severity: 'blocker',
  message: 'the old container runtime is still running',
  explain: (running = 'the old runtime') => ({
    cause: `The upgrade left ${running} running. Where its files were replaced, the new version takes over at the next restart, with nobody watching.`,
    remedy:
      'Drain the node, check that the new runtime is installed, restart it, and check the version that the node reports before you uncordon it.',
  }),
  signs: [
    { ...crioRow, when: crioLags },
    // The format of `kubectl describe node`.
    {
      keyword: 'Kubelet Version:',
      pattern:
        /Runtime Version: (?<subject>cri-o:\/\/1\.(?<crio>\d{1,3})\.\d{1,3})\S{0,60}? Kubelet Version: v1\.(?<kubelet>\d{1,3})\./,
      when: crioLags,
    },
  ],
  endedBy: [{ ...crioRow, when: (groups) => !crioLags(groups) }],
} as const satisfies Rule;

export const nodeLeftCordoned = {
  id: 'node-left-cordoned',
  severity: 'warning',
  message: 'the node is cordoned',
  explain: () => ({
    cause: 'No new pod is scheduled here. An upgrade that stopped halfway may have left its cordon behind.',
    remedy: 'If nobody is working on the node and it can run pods, run kubectl uncordon on it.',
  }),
  signs: [{ keyword: ',SchedulingDisabled', pattern: row(',SchedulingDisabled') }],
  endedBy: [
    { pattern: row('') },
    { keyword: 'uncordoned', pattern: /node\/(?<node>[a-z0-9.-]{1,253}?) (?:already )?uncordoned/ },
  ],
} as const satisfies Rule;
