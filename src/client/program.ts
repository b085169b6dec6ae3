import { createRequire } from 'node:module';
import { Argument, Command } from 'commander';
import { MAX_UNAVAILABLE } from '../domain/rollout/commands.ts';
import type { CommandEntry } from './command-entry.ts';
import { enforceFlagRules } from './flag-rules.ts';
import {
  accessOptions,
  allOption,
  controlPlaneOption,
  demoOptions,
  doctorOptions,
  fetchOptions,
  hostKeysOption,
  integerIn,
  inventoryOption,
  migrationOptions,
  operatorCommandOptions,
  outputOption,
  patchOptions,
  planOptions,
  planOutputOptions,
  rebootOptions,
  rehearsalOption,
  renewalOptions,
  reportOption,
  restoreOptions,
  rotationOptions,
  runOptions,
  savedPlanOption,
  upgradeOptions,
} from './flags.ts';
import { FLEET_COMMAND } from './fleet/program.ts';
import { workerOptions } from './worker-flags.ts';

const node = new Argument('<node>', "the node's name");
const openId = new Argument('[id]', 'default: the one open operation');
const anyId = new Argument('[id]', 'default: the open operation, or else the latest');

const COMMANDS: Record<string, CommandEntry[]> = {
  'Upgrade a cluster:': [
    {
      name: 'plan',
      summary: 'show what would change, after a trial in a scratch folder on some nodes',
      options: [...planOptions, rehearsalOption, ...planOutputOptions, ...accessOptions],
      load: () => import('./commands/plan.ts'),
    },
    {
      name: 'upgrade',
      summary: 'show the plan, ask, then upgrade node by node',
      options: [
        ...planOptions,
        rehearsalOption,
        savedPlanOption(planOptions),
        ...upgradeOptions,
        outputOption,
        ...accessOptions,
      ],
      load: () => import('./commands/upgrade.ts'),
    },
    {
      name: 'addons',
      summary: 'list the addons, their owners, and the Kubernetes that they support',
      options: [outputOption, ...accessOptions],
      load: () => import('./commands/addons.ts'),
    },
  ],
  'Maintain its nodes:': [
    {
      name: 'patch',
      summary: "install the system's updates node by node, and reboot where needed",
      options: patchOptions,
      load: () => import('./commands/patch.ts'),
    },
    {
      name: 'reboot',
      summary: 'drain, reboot and prove each node',
      options: rebootOptions,
      load: () => import('./commands/reboot.ts'),
    },
    {
      name: 'run',
      summary: 'drain each node, run a command there as root, and prove the node',
      operands: [new Argument('[command...]', 'its words, after --; no shell reads them')],
      options: runOptions,
      load: () => import('./commands/run.ts'),
    },
    {
      name: 'certs',
      summary: 'list the certificates; with renew or rotate-ca, replace them',
      options: [outputOption, ...accessOptions],
      load: () => import('./commands/certs.ts'),
      subcommands: [
        {
          name: 'renew',
          summary: 'renew the certificates node by node, also after they have expired',
          options: renewalOptions,
          load: () => import('./commands/certs-renew.ts'),
        },
        {
          name: 'rotate-ca',
          summary: "replace the cluster's CA in stages, with no outage",
          options: rotationOptions,
          load: () => import('./commands/certs-rotate-ca.ts'),
        },
      ],
    },
    {
      name: 'migrate',
      summary: 'with cgroup-v2, move the nodes from cgroup v1 to v2',
      options: [],
      subcommands: [
        {
          name: 'cgroup-v2',
          summary: 'reboot each node into cgroup v2, and back if it then fails its proof',
          options: migrationOptions,
          load: () => import('./commands/migrate-cgroup-v2.ts'),
        },
      ],
    },
  ],
  'Several clusters:': [FLEET_COMMAND],
  'See how it goes:': [
    {
      name: 'status',
      summary: 'show where an operation stands; with --kubeconfig or -i, for that cluster',
      operands: [anyId],
      options: [outputOption, ...accessOptions],
      load: () => import('./commands/status.ts'),
    },
    {
      name: 'watch',
      summary: 'follow an operation until it ends or halts',
      operands: [anyId],
      options: [outputOption],
      load: () => import('./commands/watch.ts'),
    },
    {
      name: 'list',
      summary: 'list operations, newest first',
      options: [outputOption],
      load: () => import('./commands/list.ts'),
    },
    {
      name: 'report',
      summary: 'print the timeline, the failures and who decided what',
      operands: [anyId],
      options: [reportOption],
      load: () => import('./commands/report.ts'),
    },
    {
      name: 'logs',
      summary: 'show the commands that ran for a node, and their output',
      operands: [node, anyId],
      options: [outputOption],
      load: () => import('./commands/logs.ts'),
    },
  ],
  'Steer it:': [
    {
      name: 'pause',
      summary: 'start no new node; those that have a disruption slot finish',
      operands: [openId],
      options: operatorCommandOptions,
      load: () => import('./commands/pause.ts'),
    },
    {
      name: 'resume',
      summary: 'undo a pause, and restart the worker',
      operands: [openId],
      options: [...operatorCommandOptions, ...accessOptions],
      load: () => import('./commands/resume.ts'),
    },
    {
      name: 'abort',
      summary: 'let started nodes finish or roll back, then end',
      operands: [openId],
      options: operatorCommandOptions,
      load: () => import('./commands/abort.ts'),
    },
    {
      name: 'approve',
      summary: 'approve the drain or uncordon that a node is waiting for',
      operands: [node, openId],
      options: operatorCommandOptions,
      load: () => import('./commands/approve.ts'),
    },
    {
      name: 'accept-loss',
      summary: 'let drains delete emptyDir data that the plan did not name',
      operands: [
        new Argument('<workloads>', 'such as shop/Deployment/cache; separate several with commas'),
        openId,
      ],
      options: operatorCommandOptions,
      load: () => import('./commands/accept-loss.ts'),
    },
    {
      name: 'set',
      summary: 'change max-unavailable while it runs',
      operands: [
        new Argument('<setting>').choices(['max-unavailable']),
        new Argument('<count>', 'how many nodes may be out at once').argParser(integerIn(1, MAX_UNAVAILABLE)),
        openId,
      ],
      options: operatorCommandOptions,
      load: () => import('./commands/set.ts'),
    },
    {
      name: 'retry',
      summary: 'visit a failed node again',
      operands: [node, openId],
      options: operatorCommandOptions,
      load: () => import('./commands/retry.ts'),
    },
    {
      name: 'skip',
      summary: 'go on without a worker node',
      operands: [node, openId],
      options: operatorCommandOptions,
      load: () => import('./commands/skip.ts'),
    },
    {
      name: 'rollback',
      summary: "put back a node's kubelet and runtime, or the control plane",
      operands: [new Argument('[node]', "the node's name; left out with --all or --control-plane"), openId],
      options: [allOption, controlPlaneOption, ...operatorCommandOptions],
      load: () => import('./commands/rollback.ts'),
    },
    {
      name: 'commit',
      summary: "end the control plane's soak now, and go on",
      operands: [openId],
      options: operatorCommandOptions,
      load: () => import('./commands/commit.ts'),
    },
  ],
  'Find and repair what is broken:': [
    {
      name: 'doctor',
      summary: 'find what an earlier upgrade left broken; --fix repairs it',
      options: [...doctorOptions, ...upgradeOptions, outputOption, ...accessOptions],
      load: () => import('./commands/doctor.ts'),
    },
    {
      name: 'restore',
      summary: 'take the cluster back to the snapshot from before an upgrade',
      operands: [new Argument('[id]', "the upgrade's id; default: the latest")],
      options: [...restoreOptions, outputOption, ...accessOptions],
      load: () => import('./commands/restore.ts'),
    },
    {
      name: 'diagnose',
      summary: 'name the known failures in a log, or what failed first',
      operands: [new Argument('[file]', 'default: standard input')],
      options: [outputOption],
      load: () => import('./commands/diagnose.ts'),
    },
  ],
  'More:': [
    {
      name: 'inventory',
      summary: "show an inventory's hosts as belay reads them; connects to nothing",
      options: [inventoryOption, outputOption],
      load: () => import('./commands/inventory.ts'),
    },
    {
      name: 'host-keys',
      summary: "list the machines' unknown host keys, and add them once confirmed",
      options: [hostKeysOption, outputOption, ...accessOptions],
      load: () => import('./commands/host-keys.ts'),
    },
    {
      name: 'fetch',
      summary: 'fill a mirror for a site with no internet, and list the images',
      options: [...fetchOptions, outputOption],
      load: () => import('./commands/fetch.ts'),
    },
    {
      name: 'demo',
      summary: 'upgrade a simulated cluster, with a failure on the way',
      options: [...demoOptions, outputOption],
      load: () => import('./commands/demo.ts'),
    },
    {
      name: 'worker',
      summary: "run the workers for a team's Temporal service",
      options: [...workerOptions, ...accessOptions],
      load: () => import('./commands/worker.ts'),
    },
    {
      name: 'completion',
      summary: 'print the script that makes a shell complete these commands',
      operands: [new Argument('<shell>').choices(['bash', 'zsh', 'fish'])],
      options: [],
      load: () => import('./commands/completion.ts'),
    },
  ],
};

const EPILOGUE = `
Examples:
  belay demo
  belay plan --to 1.34.3
  belay upgrade --to 1.34.3 --ssh-user admin --max-unavailable 3

Exit status:
  0 done   1 failed or aborted   2 bad usage or input   3 blockers found
  4 waiting for a person: halted, between hops, or for approval`;

export function buildProgram(onStatus: (status: number) => void): Command {
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const program = new Command('belay')
    .description('Upgrades and maintains a self-managed Kubernetes cluster in place, node by node.')
    .version(version, '-V, --version', "show belay's version")
    .helpOption('-h, --help', 'show this help')
    .configureHelp({ subcommandTerm: (command) => command.name() + command.usage().replace('[options]', '') })
    .addHelpText('after', EPILOGUE)
    // Otherwise `belay upgrade --version 1.34.3` would print belay's version and exit 0.
    .enablePositionalOptions()
    .exitOverride();

  for (const [heading, entries] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const entry of entries) addCommand(program, entry, onStatus);
  }
  return program.helpCommand('help [command]', "show a command's flags");
}

/** `belay certs renew` */
export function wordsOf(command: Command): string {
  return command.parent ? `${wordsOf(command.parent)} ${command.name()}` : command.name();
}

function addCommand(program: Command, entry: CommandEntry, onStatus: (status: number) => void): void {
  const command = program.command(entry.name).description(entry.summary);
  command.showHelpAfterError(`See ${wordsOf(command)} --help`);
  for (const operand of entry.operands ?? []) command.addArgument(operand);
  for (const option of entry.options) command.addOption(option);
  enforceFlagRules(command);
  for (const subcommand of entry.subcommands ?? []) addCommand(command, subcommand, onStatus);
  const { load } = entry;
  command.helpCommand(false);
  if (!load) return;
  command.action(async (...inputs: unknown[]) => {
    const { run } = await load();
    onStatus(await run(...(inputs as never[])));
  });
}
