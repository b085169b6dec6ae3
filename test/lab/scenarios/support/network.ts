// What pods reach, tried with none of belay's code.
import { expect } from 'vitest';
import { type Lab, waitFor } from '../../lab.ts';
import { runDaemonSet } from '../../workloads/daemon-sets.ts';

/** From a pod on each node, finds a Service by its name and gets an answer from its only pod, on the next node. */
export async function expectServiceAcrossNodes(lab: Lab) {
  const container = {
    args: ['serve', '8080'],
    readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1 },
  };
  await runDaemonSet(lab, { name: 'echo', container });
  for (const { name } of lab.nodes) {
    await lab.kubectl('label', 'pods', '-l=app=echo', `--field-selector=spec.nodeName=${name}`, `on=${name}`);
    const spec = { selector: { on: name }, ports: [{ port: 80, targetPort: 8080 }] };
    await lab.apply({ apiVersion: 'v1', kind: 'Service', metadata: { name, labels: { app: 'echo' } }, spec });
  }
  for (const [at, node] of lab.nodes.entries()) {
    const next = lab.nodes[(at + 1) % lab.nodes.length];
    const answer = await waitFor(`a pod on ${node.name} to reach the Service ${next.name}`, () =>
      node.run(`pod=/proc/$(pgrep --full '^/agent serve 8080')
        nsenter --net=$pod/ns/net unshare --mount sh -ec "
          mount -t tmpfs tmpfs /tmp; cat >/tmp/resolv.conf; mount --bind /tmp/resolv.conf /etc/resolv.conf
          curl --silent --show-error --max-time 5 http://${next.name}.default.svc" <$pod/root/etc/resolv.conf`),
    );
    expect(answer).toBe('ok');
  }
  await lab.kubectl('delete', 'daemonsets,services', '-l=app=echo', '--cascade=foreground');
}
