// What the virtual machine shows, read with none of belay's code.
import { expect } from 'vitest';
import type { LabNode, Outcome } from '../../lab.ts';

/** Swap, SELinux and fapolicyd are on, and the kubelet and the runtime are labelled and trusted as they are now. */
export async function expectHardened(node: LabNode) {
  const seen = await node.run(`
    swapon --noheadings --show=NAME
    getenforce
    for unit in kubelet containerd; do cut -d : -f 3 /proc/$(systemctl show --value -p MainPID $unit)/attr/current; done
    journalctl --boot --unit fapolicyd --output cat | grep -c '^Starting fapolicyd'
    cp /usr/bin/true /var/tmp/untrusted
    as_nobody() { if setpriv --reuid 65534 env "$@" &>/dev/null; then echo runs; else echo refused; fi; }
    as_nobody /var/tmp/untrusted
    as_nobody kubelet --version
    as_nobody containerd --version`);
  expect(seen.split('\n')).toEqual([
    '/swap',
    'Enforcing',
    'kubelet_t',
    'dockerd_t',
    '1',
    'refused',
    'runs',
    'runs',
  ]);

  const files = await node.run(
    'for file in /usr/local/bin/*; do echo $file $(stat -c %s $file) $(sha256sum <$file | cut -c -64); done',
  );
  const trusted = await node.run("fapolicyd-cli --dump-db | grep -o '/usr/local/bin/[^.].*'");
  expect(trusted.split('\n').sort()).toEqual(files.split('\n').sort());
}

/** Without the staged programs, which stay until an upgrade ends. */
export function trustFilesOf(node: LabNode) {
  return node.run(
    'find /etc/fapolicyd -type f ! -name belay-staged -printf "%p %m %u %Z " -exec sha256sum {} \\; | sort',
  );
}

/** Runs belay, and cuts the power once it has put the new containerd in place, and before it has installed the rest. */
export async function cutPowerInSwap(node: LabNode, runBelay: () => Promise<Outcome>) {
  await node.run('ln -f /usr/local/bin/containerd /var/tmp/old-containerd; rm -f /run/lab-over');
  // It starts no process while it waits, so as to be in time.
  const watcher = `
    exec 3<> <(:)
    while [[ /usr/local/bin/containerd -ef /var/tmp/old-containerd ]]; do
      [[ ! -e /run/lab-over ]] || exit 0
      read -r -t 0.2 -u 3 || true
    done
    for job in /sys/fs/cgroup/system.slice/belay-*-swap-runtime.*; do echo 1 >"$job/cgroup.freeze"; done
    sync /usr/local/bin
    containerd-shim-runc-v2 -v`;
  const shim = await node.run('containerd-shim-runc-v2 -v');
  const cut = node.run(watcher, { timeoutMs: 25 * 60_000 }).then(async (said) => {
    if (said === '') return false;
    await node.reboot({ hard: true });
    return said === shim;
  });
  const [outcome, wasCut] = await Promise.all([
    runBelay().finally(() => node.run('touch /run/lab-over')),
    cut,
  ]);
  return { outcome, wasCut };
}
