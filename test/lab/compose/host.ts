import { join } from 'node:path';
import { cached, entryFor, runInstaller, scratchFolder } from '../cache/entry.ts';
import { withPackages } from '../cache/extras.ts';
import { gatherSupplies } from '../cache/supplies.ts';
import { run } from '../command.ts';
import { paths, source } from '../layout.ts';
import { prepareDisk } from '../machine/disk.ts';
import { LabNode } from '../node.ts';
import { step } from '../progress.ts';
import { installDocker } from '../runtime/docker.ts';
import { OPERATOR_ADDRESS } from '../shape.ts';
import { BASE_IMAGE, CHECKOUT, STAND_INS } from './stand-ins.ts';

export const PROJECT = '/srv/belay';
export const PATIENT = { timeoutMs: 20 * 60_000 };

const IMAGE_ENV = [
  'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  'npm_config_cache=/opt/npm-cache',
  'npm_config_offline=true',
];

/** A machine beside the cluster, with Debian's Docker, this checkout in `PROJECT`, and the lab's credentials. */
export async function startComposeHost(version: string): Promise<LabNode> {
  const packages = ['docker.io', 'docker-cli', 'docker-buildx', 'docker-compose'];
  const debian = await withPackages((await gatherSupplies([])).debian, 'compose', packages);
  const host = new LabNode({
    name: 'h1',
    role: 'worker',
    address: '10.77.0.250',
    podSubnet: '10.78.250.0/24',
    runtime: { name: 'docker' },
  });
  await prepareDisk(host, { debian, version, nodes: [host] });
  await host.powerOn();
  await installDocker(host);
  // Unlike a node's Docker, this one has its bridge and its rules. With no DNS server it would choose public ones.
  await host.write({ '/etc/docker/daemon.json': [JSON.stringify({ dns: [OPERATOR_ADDRESS] })] });
  await host.run('systemctl disable --now kubelet; systemctl start docker');
  await step('make the images that stand in', () => loadImages(host));
  await copyProject(host);
  await mountChecksums(host);
  return host;
}

async function loadImages(host: LabNode): Promise<void> {
  const entry = entryFor('base-image', 'compose/base-image.sh', '../../package-lock.json');
  const base = await cached(entry, (draft) =>
    runInstaller(['bash', source('compose/base-image.sh'), draft, CHECKOUT]),
  );
  await run(['ln', join(base, 'root.tar'), join(paths.node(host.name), 'var/tmp')]);
  await host.run(
    `docker import --change 'ENV ${IMAGE_ENV.join(' ')}' /var/tmp/root.tar ${BASE_IMAGE}`,
    PATIENT,
  );
  for (const [image, stdin] of Object.entries(STAND_INS)) {
    await host.run(`docker build --tag ${image} -`, { stdin, ...PATIENT });
  }
}

async function copyProject(host: LabNode): Promise<void> {
  const archive = join(await scratchFolder(), 'project.tar');
  const files = await run(['git', 'ls-files', '--cached', '--others', '--exclude-standard'], {
    cwd: CHECKOUT,
  });
  await run(['tar', '--create', '--file', archive, '--files-from=-'], { cwd: CHECKOUT, stdin: files });
  await host.withCopyOf(archive, (name) => `mkdir -p ${PROJECT}; tar --extract --file ${name} -C ${PROJECT}`);
  const credentials = {
    kubeconfig: paths.kubeconfig,
    'ssh-key': paths.sshKey,
    known_hosts: paths.knownHosts,
  };
  for (const [name, file] of Object.entries(credentials)) {
    await host.withCopyOf(file, (copy) => `install -D -o 1000 -m 600 ${copy} ${PROJECT}/credentials/${name}`);
  }
}

/** The lab's mirror is plain http, so the worker needs its checksums in a folder, at the operator's path. */
async function mountChecksums(host: LabNode): Promise<void> {
  const archive = join(await scratchFolder(), 'checksums.tar');
  const files = await run(['find', '.', '-name', '*.sha256*'], { cwd: paths.mirror });
  await run(['tar', '--create', '--file', archive, '--files-from=-'], { cwd: paths.mirror, stdin: files });
  await host.withCopyOf(
    archive,
    (name) => `mkdir -p /srv/checksums; tar --extract --file ${name} -C /srv/checksums`,
  );
  const override = { services: { worker: { volumes: [`/srv/checksums:${paths.mirror}:ro`] } } };
  await host.write({ [`${PROJECT}/docker-compose.override.yml`]: [JSON.stringify(override)] });
}
