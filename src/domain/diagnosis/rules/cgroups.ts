import type { Rule } from '../rule.ts';
import { KUBELET_STARTED } from './kubelet.ts';

export const kubepodsSliceMissing = {
  id: 'kubepods-slice-missing',
  severity: 'blocker',
  message: 'the cgroup that holds pods is missing',
  explain: (slice = 'a kubepods slice') => ({
    cause: `systemd cannot start ${slice}, so no pod starts under it, though the node looks Ready. On RKE1 with cgroup v2, rke-tools before v0.1.92 can cause this at any start of the kubelet.`,
    remedy:
      'Unmask the slice if it is masked. Restart the kubelet. If that does not help, restart the container runtime, and then the machine. On RKE1, move to rke-tools v0.1.92 or later.',
  }),
  signs: [
    {
      keyword: 'Unit kubepods',
      pattern: /Unit (?<subject>kubepods(?:-[a-z]{1,20})?\.slice) (?:not found|is masked)/,
    },
    // A single pod's slice is also reported missing once or twice while that pod is deleted.
    {
      keyword: 'Unit kubepods',
      pattern: /Unit (?<subject>kubepods(?:-[a-z]{1,20})?-pod[0-9a-f_]{1,40}\.slice) not found/,
      times: 3,
    },
  ],
} as const satisfies Rule;

export const CGROUP_RULES = [
  {
    id: 'cgroup-v1-refused',
    severity: 'blocker',
    message: 'the kubelet refuses cgroup v1',
    explain: () => ({
      cause: 'This host uses cgroup v1, which the kubelet refuses by default from 1.35 on.',
      remedy:
        "Boot with systemd.unified_cgroup_hierarchy=1, or for now set failCgroupV1: false in the kubelet's configuration.",
    }),
    signs: [
      { keyword: 'configured to not run', pattern: /configured to not run on a host using cgroup v1/ },
      { keyword: 'SystemVerification', pattern: /\[ERROR SystemVerification\]: cgroups? v1/ },
    ],
    endedBy: [KUBELET_STARTED],
  },
  {
    id: 'cgroup-driver-mismatch',
    severity: 'blocker',
    message: 'the kubelet and the runtime use different cgroup drivers',
    explain: (driver = 'one driver') => ({
      cause: `The kubelet manages cgroups through ${driver}, and the runtime through another driver.`,
      remedy:
        'Drain the node, give both the same driver (systemd, where systemd runs the host), and restart both.',
    }),
    signs: [
      {
        keyword: 'cgroup driver:',
        pattern: /kubelet cgroup driver: "(?<subject>\w{1,20})" is different from/,
      },
    ],
    endedBy: [KUBELET_STARTED],
  },
] as const satisfies Rule[];
