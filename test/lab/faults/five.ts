// The naive steps behind the five failures that belay exists to end. Each returns once its failure shows.
import type { Lab } from '../lab.ts';
import { releaseFiles } from '../layout.ts';
import type { LabNode } from '../node.ts';
import { CONTAINERD, CRIO } from '../runtime/choice.ts';
import { CONTAINERD_CONFIG } from '../runtime/containerd.ts';
import { chooseOciRuntime, installBundle } from '../runtime/crio.ts';
import { waitFor } from '../wait.ts';
import { runDaemonSet } from '../workloads/daemon-sets.ts';
import { addDropIn, type Heal } from './drop-in.ts';
import { createWitness, untilLogged } from './witness.ts';

/** On CRI-O with runc: installs a newer CRI-O with crun under a live DaemonSet pod. The restart never ends. */
export async function switchOciRuntimeNaively(
  lab: Lab,
  node: LabNode,
  to: string = CRIO.newer,
): Promise<void> {
  requireService(node, 'crio');
  await runDaemonSet(lab, { name: 'survivor', container: { image: lab.pauseImage } });
  await installBundle(node, to);
  await chooseOciRuntime(node, 'crun');
  await untilLogged(node, /\/run\/crun\/\w+\/status/, () => node.run('systemctl restart --no-block crio'));
}

/**
 * Puts a newer release's files in place of the running runtime's. `daemonOnly` leaves containerd's shim and
 * CRI-O's helpers and drop-in as they are. Healing restarts the runtime.
 */
export async function replaceRuntimeWithoutRestart(
  node: LabNode,
  options: { to?: string; daemonOnly?: boolean } = {},
): Promise<Heal> {
  const service = node.runtimeService;
  const { to = service === 'crio' ? CRIO.newer : CONTAINERD.v2, daemonOnly = false } = options;
  const running = () => node.run(`readlink "/proc/$(systemctl show --value -p MainPID ${service})/exe"`);
  const folder = (await running()).replace(/\/[^/]+$/, '');

  if (service === 'crio' && !daemonOnly) await installBundle(node, to);
  else {
    const files = `${service === 'crio' ? 'cri-o/bin' : 'bin'}/${daemonOnly ? service : '*'}`;
    await node.withCopyOf(
      releaseFiles[service](to),
      (archive) => `tar -xzf ${archive}; install ${files} ${folder}`,
    );
  }
  if (!(await running()).endsWith('(deleted)'))
    throw new Error(`${service} on ${node.name} was not replaced.`);
  return async () => {
    if ((await running()).endsWith('(deleted)')) await node.run(`systemctl restart ${service}`);
  };
}

/**
 * On containerd: starts a pod with `BinaryName = "/usr/bin/runc"`, moves runc to /usr/local/bin, and deletes
 * the pod, which then cannot stop. Healing puts runc back.
 */
export async function removeOciRuntime(lab: Lab, node: LabNode): Promise<Heal> {
  requireService(node, 'containerd');
  const [lost, kept] = ['/usr/bin/runc', '/usr/local/bin/runc'];
  const restore = `[[ -e ${lost} ]] || cp ${kept} ${lost}`;
  await node.run(`
    [[ -e ${kept} ]] || cp --dereference ${lost} ${kept}
    ${restore}
    sed -i -e /BinaryName/d -e '/SystemdCgroup/a BinaryName = "${lost}"' ${CONTAINERD_CONFIG}
    systemctl restart containerd`);
  const witness = await createWitness(lab, node);
  await lab.kubectl(
    'wait',
    '--for=condition=Ready',
    `--timeout=${node.patience.timeoutMs}ms`,
    witness,
    node.patience,
  );
  await untilLogged(node, /fork\/exec \/usr\/bin\/runc: no such file or directory/, async () => {
    // In Debian's package the one is a link to the other.
    await node.run(`rm -f ${lost} /usr/sbin/runc`);
    await lab.kubectl('delete', '--wait=false', witness);
  });
  return async () => {
    await node.run(restore);
  };
}

/** Stops and masks the slice, which ends the node's BestEffort pods, and creates one that cannot start. */
export async function loseKubepodsSlice(lab: Lab, node: LabNode): Promise<Heal> {
  const slice = 'kubepods-besteffort.slice';
  await untilLogged(node, /Unit kubepods-besteffort\.slice (not found|is masked)/, async () => {
    await node.run(`systemctl stop ${slice}; systemctl mask --runtime ${slice}`);
    await createWitness(lab, node);
  });
  return async () => {
    await node.run(`systemctl unmask --runtime ${slice}; systemctl restart kubelet`);
  };
}

/**
 * Makes the runtime slow to start and the kubelet's exit final, and starts both. Returns when the kubelet has
 * failed and the runtime is up. Both settings outlast a reboot.
 */
export async function startKubeletBeforeRuntime(node: LabNode, delaySeconds = 20): Promise<Heal> {
  const service = node.runtimeService;
  const removals = [
    await addDropIn(node, service, 'slow-start', [`ExecStartPre=/bin/sleep ${delaySeconds}`]),
    await addDropIn(node, 'kubelet', 'no-restart', ['Restart=no']),
  ];
  // CRI-O's unit orders itself before the kubelet, which a system without systemd would not.
  await node.run(`
    systemctl stop kubelet ${service}
    systemctl start --no-block ${service}
    systemctl start --job-mode=ignore-dependencies kubelet`);
  await waitFor(
    `the kubelet on ${node.name} to fail`,
    () => node.run('systemctl is-failed kubelet'),
    node.patience,
  );
  await node.run(`systemctl start ${service}`);
  return async () => {
    for (const remove of removals) await remove();
    await node.run('systemctl start kubelet');
  };
}

function requireService(node: LabNode, service: LabNode['runtimeService']): void {
  if (node.runtimeService !== service)
    throw new Error(`This fault needs ${service}, which ${node.name} lacks.`);
}
