import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { Command, Option } from 'commander';
import { ETCD } from './cache/etcd-releases.ts';
import { Lab, type Shape } from './lab.ts';
import { paths } from './layout.ts';
import { parseRuntime } from './runtime/choice.ts';
import type { VmOptions } from './shape.ts';

const program = new Command('npm run lab --')
  .description('A real cluster on this machine, to try belay on. See docs/lab.md.')
  .enablePositionalOptions();

program
  .command('up')
  .description('bring up a fresh cluster, in place of any earlier one')
  .option('--workers <count>', 'number of workers (default: 2)', Number)
  .option('--control-planes <count>', 'number of control-plane nodes (default: 1)', Number)
  .option(
    '--runtime <runtime>',
    "docker, containerd[@VERSION] or cri-o[@VERSION][:runc|crun|built-in] (default: Debian's containerd)",
    parseRuntime,
  )
  .option('--version <version>', 'the Kubernetes version to start on')
  .option(
    '--targets <versions...>',
    'the versions to put in the mirror, of which the last is the one to upgrade to',
  )
  .option('--etcd <version>', `the version of stacked etcd (default: ${ETCD.older})`)
  .option('--runtime-releases', 'put releases of containerd, runc and crun in the mirror')
  .option('--kubespray', 'lay it out as Kubespray does, with etcd as a host service', () => ({
    etcd: ETCD.older,
    etcdMachines: 0,
  }))
  .option('--rke', "run everything in Docker's containers, as RKE1 does")
  .addOption(
    new Option('--vm [features...]', 'add the worker vm1, which has its own kernel under QEMU').choices([
      'swap',
      'selinux',
      'fapolicyd',
      'cgroupV1',
    ] satisfies (keyof VmOptions)[]),
  )
  .action(async ({ vm, ...shape }: Omit<Partial<Shape>, 'vm'> & { vm?: true | string[] }) => {
    const features = vm && Object.fromEntries((vm === true ? [] : vm).map((name) => [name, true]));
    console.log(newNodes(await Lab.up({ ...shape, vm: features })));
  });

program
  .command('down')
  .description('remove the cluster and keep the cache')
  .action(() => Lab.down());

program
  .command('ssh <node> [command...]')
  .description('log in to a node as root')
  .passThroughOptions()
  .action(async (name: string, command: string[]) => {
    const lab = await Lab.attach();
    const settings = [`UserKnownHostsFile=${lab.knownHosts}`, 'IdentitiesOnly=yes', 'ConnectTimeout=10'];
    const options = ['-F', 'none', '-i', lab.sshKey, ...settings.flatMap((setting) => ['-o', setting])];
    await follow(
      lab.spawn('ssh', [...options, `root@${lab.node(name).address}`, ...command], { stdio: 'inherit' }),
    );
  });

program
  .command('run <command> [args...]')
  .description("run a program on the operator's machine, with KUBECONFIG set and kubectl on PATH")
  .passThroughOptions()
  .action(async (command: string, args: string[]) => {
    const lab = await Lab.attach();
    await follow(lab.spawn(command, args, { stdio: 'inherit' }));
  });

try {
  await program.parseAsync();
} catch (error) {
  console.error(`lab: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}

function newNodes(lab: Lab): string {
  const to = lab.shape.targets.at(lab.shape.rke ? 0 : -1);
  const flags = lab.shape.rke
    ? `-i ${paths.clusterYml} --to v${to}-rancher1-1`
    : `--kubeconfig ${lab.kubeconfig} --ssh-user root --ssh-key ${lab.sshKey} --to ${to}`;
  return [
    `Kubernetes ${lab.shape.version} is up on ${lab.nodes.map((node) => node.name).join(', ')}. To upgrade it:`,
    '',
    `npm run lab -- run node dist/client/main.js upgrade --known-hosts ${lab.knownHosts} --mirror ${lab.mirror} ${flags}`,
  ].join('\n');
}

/** Stays until the child ends, and takes on its status. */
async function follow(child: ChildProcess): Promise<void> {
  // The terminal sends Ctrl-C to the child too, which decides what it means.
  process.on('SIGINT', () => {});
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  process.exitCode = status ?? 128 + constants.signals[signal];
}
