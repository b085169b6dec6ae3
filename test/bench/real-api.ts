// npm run bench:real-api -- [NODES] [HOSTS]: `belay plan` against the lab's API server with 5,000 Nodes in it, of which 100
// are real sshd behind one bastion.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupedBy } from '../../src/domain/group-by.ts';
import { Lab } from '../lab/lab.ts';
import { Belay } from '../lab/scenarios/support/belay.ts';
import { CONTROL_PLANES, nodeAt } from './objects.ts';

const [nodeCount = 5000, hostCount = 100] = process.argv.slice(2).map(Number);
const NODES_A_CALL = 250;

const lab = await Lab.up({ workers: 1 });
const belay = await Belay.on(lab);
const [cp1, bastion] = lab.nodes;

async function createNodes() {
  // Or it would find that they have no kubelets, and mark each as down.
  await cp1.run(
    "sed -i 's/--controllers=\\*/&,-node-lifecycle-controller/' /etc/kubernetes/manifests/kube-controller-manager.yaml",
  );
  const { nodeInfo } = (await lab.get<{ status }>('node', bastion.name)).status;
  const nodes = Array.from({ length: nodeCount - lab.nodes.length }, (_, index) => {
    const { metadata, status } = nodeAt(CONTROL_PLANES + index);
    const isHost = index < hostCount;
    const name = isHost ? `host-${index + 1}` : metadata.name;
    const addresses = [{ type: 'InternalIP', address: `10.90.0.${index + 2}` }];
    return {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, labels: { ...metadata.labels, real: String(isHost) } },
      status: isHost ? { ...status, addresses, nodeInfo: { ...nodeInfo, machineID: name } } : status,
    };
  });
  while (nodes.length > 0) {
    const stdin = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: nodes.splice(0, NODES_A_CALL) });
    await lab.kubectl('create', '--validate=false', '--filename=-', { stdin });
  }
}

async function timePlan(limit: string) {
  const beganMs = performance.now();
  const { findings, stdout } = await belay.plan('--to', '1.34.3', '--limit', limit, '--no-rehearsal');
  const kinds = [...groupedBy(findings, ({ severity, id }) => `${severity} ${id}`)];
  console.log(`--limit ${limit}: ${((performance.now() - beganMs) / 1000).toFixed(1)} s`);
  for (const [kind, same] of kinds) console.log(`  ${same.length} ${kind}: ${same[0].message}`);
  return JSON.parse(stdout);
}

try {
  const hostKeys = await bastion.run(`bash -s ${hostCount}`, {
    stdin: readFileSync(join(import.meta.dirname, 'real-api.sh'), 'utf8'),
    timeoutMs: 600_000,
  });
  const [knownHosts, sshConfig] = ['known_hosts', 'ssh_config'].map((name) => join(belay.home, name));
  writeFileSync(knownHosts, `${readFileSync(lab.knownHosts, 'utf8')}${hostKeys}\n`);
  writeFileSync(
    sshConfig,
    `Host 10.90.0.*\n  ProxyJump root@${bastion.address}\nHost *\n  IdentityFile ${lab.sshKey}\n`,
  );
  belay.target.push('--known-hosts', knownHosts, '--ssh-config', sshConfig);
  await createNodes();
  await lab.waitUntilReady();

  console.log(`${nodeCount} Nodes, ${hostCount} of them hosts behind ${bastion.name}`);
  await timePlan('cp1');
  await timePlan('cp1');
  const { findings } = await timePlan('cp1,real=true');
  const isUnseen = ({ id }) => /unreachable|host-key|wrong-machine|ssh/.test(id);
  if (findings.some(isUnseen)) throw new Error('not every host was looked at');
} finally {
  await lab.down();
  await belay.remove();
}
