/** Checks for what would stop a running kubelet or static pod from starting again. A rollback cannot fix these. */
import { plannedKubeletOf } from '../distributions/index.ts';
import { valueOf } from '../facts/flags-and-config.ts';
import { isOn, kubeletSetting, type KubeletSetup } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { pasteable } from '../pasteable.ts';
import { runsKubeadm } from '../plan/node-plan.ts';
import { blocker } from './blocker.ts';
import { checkOwnCertificates } from './certificates.ts';
import type { PlannedNode } from './planned-node.ts';

/** With `protectKernelDefaults`, the kubelet refuses to start unless these sysctls have these values. */
const KERNEL_DEFAULTS = {
  'vm.overcommit_memory': '1',
  'vm.panic_on_oom': '0',
  'kernel.panic': '10',
  'kernel.panic_on_oops': '1',
  'kernel.keys.root_maxkeys': '1000000',
  'kernel.keys.root_maxbytes': '25000000',
};

export function checkRestart(planned: PlannedNode): Finding[] {
  const { name, conditions } = planned;
  const { strayManifests } = conditions;
  const missing = [...conditions.missingFiles, ...(planned.start?.missing ?? [])];
  const missingFiles = [...groupedBy(missing, ({ path }) => path).values()].map(([first]) => first);
  const kubelet = plannedKubeletOf(planned);
  return [
    ...checkOwnCertificates(planned),
    ...missingFiles.map(({ path, namedBy }) => ({
      ...blocker(
        'file-missing',
        `${path} is not there, and ${namedBy} names it`,
        'put it back, or take that setting out',
        name,
      ),
      subject: path,
    })),
    ...checkPatchesFolder(planned),
    ...strayManifests.map((path) => ({
      ...blocker(
        'manifest-duplicate',
        `${path} defines a pod of the control plane a second time, and the kubelet may run it in place of the new one`,
        `mv ${pasteable(path)} /root/`,
        name,
      ),
      subject: path,
    })),
    ...(kubelet ? KUBELET_CHECKS.flatMap((check) => check(planned, kubelet)) : []),
  ];
}

const KUBELET_CHECKS: ((planned: PlannedNode, kubelet: KubeletSetup) => Finding[])[] = [
  function unreadable({ name }, { configFlaw, configPath }) {
    const message = `the kubelet cannot read ${configPath}: ${configFlaw ?? ''}`;
    return configFlaw ? [blocker('kubelet-config-broken', message, 'fix that file', name)] : [];
  },

  function swap({ name, conditions: { swaps } }, kubelet) {
    if (swaps.length === 0 || !isOn(kubeletSetting(kubelet, 'fail-swap-on', 'failSwapOn'), true)) return [];
    const remedy = 'swapoff -a, and take it out of /etc/fstab; or set failSwapOn: false for the kubelet';
    return [
      {
        ...blocker('swap-on', 'swap is on, and its kubelet refuses to start with swap', remedy, name),
        seen: [listSome(swaps)],
      },
    ];
  },

  function kernelDefaults({ name, conditions: { sysctls } }, kubelet) {
    if (!isOn(kubeletSetting(kubelet, 'protect-kernel-defaults', 'protectKernelDefaults'), false)) return [];
    const wrong = Object.entries(KERNEL_DEFAULTS).filter(([key, value]) => (sysctls[key] ?? value) !== value);
    if (wrong.length === 0) return [];
    const message = `with protectKernelDefaults, its kubelet refuses ${listSome(wrong.map(([key]) => `${key}=${sysctls[key] ?? ''}`))}`;
    const remedy = `sysctl -w ${wrong.map((pair) => pair.join('=')).join(' ')}, and put that into /etc/sysctl.d`;
    return [blocker('kernel-defaults-refused', message, remedy, name)];
  },

  function checkpoints({ name }, kubelet) {
    return kubelet.checkpoints.flatMap(({ path, policy }) => {
      const manager = path.endsWith('cpu_manager_state') ? 'cpu' : 'memory';
      const wanted =
        kubeletSetting(kubelet, `${manager}-manager-policy`, `${manager}ManagerPolicy`) ?? 'none';
      if (wanted.toLowerCase() === policy.toLowerCase()) return [];
      const message = `${manager}ManagerPolicy is ${wanted}, and the kubelet will not start while ${path} says ${policy}`;
      const remedy = `set it back; or drain the node, then: rm ${pasteable(path)}; systemctl restart kubelet`;
      return [blocker('checkpoint-policy-changed', message, remedy, name)];
    });
  },

  function nodeName({ name, conditions: { hostname } }, { flags }) {
    const next = (valueOf(flags, 'hostname-override') || hostname).trim().toLowerCase();
    // An in-tree cloud provider gets the node's name from the cloud, not from the hostname.
    if (next === name || (valueOf(flags, 'cloud-provider') || 'external') !== 'external') return [];
    const remedy = `give its kubelet --hostname-override=${name}, or: hostnamectl set-hostname ${name}`;
    return [blocker('node-name-mismatch', `its kubelet would come back as the Node ${next}`, remedy, name)];
  },
];

/** kubeadm's dry run finds this too, but a worker node that skips a hop has none. */
function checkPatchesFolder({ name, conditions: { missingPatches }, nodePlan }: PlannedNode): Finding[] {
  if (missingPatches === undefined || !runsKubeadm(nodePlan)) return [];
  const message = `${missingPatches} is not there, and kubeadm.patches names it`;
  const remedy = `make that folder, which may be empty: mkdir -p ${pasteable(missingPatches)}`;
  return [{ ...blocker('file-missing', message, remedy, name), subject: missingPatches }];
}
