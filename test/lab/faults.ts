// Each fault is planted on one node, and returns the function that removes it.
import { readFile } from 'node:fs/promises';
import { addDropIn, type Heal } from './faults/drop-in.ts';
import { source } from './layout.ts';
import type { LabNode } from './node.ts';
import { OPERATOR_ADDRESS } from './shape.ts';

export * from './faults/five.ts';
export type { Heal };

/** Ends the node's SSH sessions, and drops packets to port 22. A reboot heals this too. */
export async function cutSsh(node: LabNode): Promise<Heal> {
  const rule = 'INPUT --protocol tcp --dport 22 --jump DROP';
  await node.run(`iptables --wait --insert ${rule}`);
  const sockets = await node.run('ss --no-header --tcp --processes state established sport = :22');
  const pids = new Set([...sockets.matchAll(/pid=(\d+)/g)].map(([, pid]) => pid));
  // A session may end by itself in between.
  if (pids.size > 0) await node.attempt(`kill -KILL ${[...pids].join(' ')}`);
  return async () => {
    await node.run(`if iptables --wait --check ${rule}; then iptables --wait --delete ${rule}; fi`);
  };
}

/** Drops what the operator's machine sends to this node's API server. The nodes still reach it. */
export async function cutApi(node: LabNode): Promise<Heal> {
  const rule = `INPUT --protocol tcp --source ${OPERATOR_ADDRESS} --dport 6443 --jump DROP`;
  await node.run(`iptables --wait --insert ${rule}`);
  return async () => {
    await node.run(`iptables --wait --delete ${rule}`);
  };
}

/**
 * From its next start, a kubelet of this version is active to systemd but never answers or reports,
 * so only a deadline catches it. Other versions start as usual.
 */
export async function breakKubelet(node: LabNode, version: string): Promise<Heal> {
  const script = '/etc/lab-freeze-kubelet.sh';
  await node.run(`cat >${script}`, { stdin: await readFile(source('faults/freeze-kubelet.sh'), 'utf8') });
  const remove = await addDropIn(node, 'kubelet', 'broken', [
    // Otherwise the script may run while the main process is still systemd's own launcher.
    'Type=exec',
    `ExecStartPost=/bin/bash ${script} $MAINPID ${version.replace(/^v/, '')}`,
  ]);
  return async () => {
    await remove();
    await node.run(`rm -f ${script}; systemctl kill --signal=CONT kubelet || true`);
  };
}

/** After the kubelet exits, its unit stays "deactivating" (sub-state "stop-post") for this long. */
export function slowKubeletStop(node: LabNode, seconds: number): Promise<Heal> {
  return addDropIn(node, 'kubelet', 'slow-stop', [
    `ExecStopPost=/bin/sleep ${seconds}`,
    `TimeoutStopSec=${seconds + 90}`,
  ]);
}

/** Replaces containerd's binary without a restart, as a package upgrade can. Healing restarts it. */
export async function makeContainerdStale(node: LabNode): Promise<Heal> {
  const binary = await node.run('command -v containerd');
  await node.run(`cp --archive ${binary} ${binary}.copy && mv ${binary}.copy ${binary}`);
  return async () => {
    const running = await node.attempt(
      'readlink "/proc/$(systemctl show --value -p MainPID containerd)/exe"',
    );
    if (running.stdout.includes('(deleted)')) await node.run('systemctl restart containerd');
  };
}

/** containerd's next start stays "activating" until it is stopped or restarted. Later starts work. */
export async function hangContainerdStartOnce(node: LabNode): Promise<Heal> {
  const armed = '/etc/lab-hang-containerd';
  await node.run(`touch ${armed}`);
  const remove = await addDropIn(node, 'containerd', 'hang', [
    `ExecStartPre=/bin/sh -c 'if rm ${armed} 2>/dev/null; then exec sleep infinity; fi'`,
    'TimeoutStartSec=infinity',
  ]);
  return async () => {
    const state = await node.run(`rm -f ${armed}; systemctl show --value -p SubState containerd`);
    if (state === 'start-pre') await node.run('systemctl restart containerd');
    await remove();
  };
}
