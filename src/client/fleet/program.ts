import { Argument, type Option } from 'commander';
import type { FleetVerb } from '../../domain/fleet/commands.ts';
import type { CommandEntry } from '../command-entry.ts';
import {
  dryRunOption,
  ifNeededOption,
  operatorCommandOptions,
  outputOption,
  patchChoices,
  rehearsalOption,
  reportOption,
  upgradeOptions,
} from '../flags.ts';
import {
  anyIdOption,
  fleetFileOption,
  fleetOptions,
  fleetPlanOptions,
  fleetTargetOption,
  openIdOption,
  timeoutOption,
  type RollOutFlags,
  type SteerFlags,
} from './flags.ts';
import type { Operation } from './roll-out.ts';

type MaintenanceFlags = RollOutFlags & { securityOnly?: boolean; ifNeeded?: boolean };

function rollingOut(
  operation: (flags: MaintenanceFlags) => Operation,
  always?: Partial<RollOutFlags>,
): CommandEntry['load'] {
  return async () => {
    const { rollOut } = await import('./roll-out.ts');
    return { run: (flags: MaintenanceFlags) => rollOut(operation(flags), { ...flags, ...always }) };
  };
}

function maintenanceOptions(...own: Option[]): Option[] {
  return [...fleetOptions, ...own, dryRunOption, ...upgradeOptions, ...fleetPlanOptions];
}

function steering(verb: FleetVerb, operand: string, summary: string): CommandEntry {
  const words = operand.startsWith('<')
    ? 'a cluster or a stage'
    : 'a cluster or a stage; default: the whole fleet';
  return {
    name: verb,
    summary,
    operands: [new Argument(operand, verb === 'commit' ? 'default: the stage that soaks' : words)],
    options: [openIdOption, ...operatorCommandOptions],
    load: async () => {
      const { steer } = await import('./steer.ts');
      return { run: (name: string | undefined, flags: SteerFlags) => steer(verb, name, flags) };
    },
  };
}

export const FLEET_COMMAND: CommandEntry = {
  name: 'fleet',
  summary: 'see, upgrade and maintain the clusters of a fleet.yaml, in stages',
  options: [],
  subcommands: [
    {
      name: 'status',
      summary: "show each cluster's versions, certificates and addons, and what is open",
      options: [fleetFileOption, timeoutOption, outputOption],
      load: () => import('./overview.ts'),
    },
    {
      name: 'plan',
      summary: 'show what an upgrade would change in each cluster',
      options: [...fleetOptions, fleetTargetOption, rehearsalOption, ...fleetPlanOptions],
      load: rollingOut(() => undefined, { dryRun: true }),
    },
    {
      name: 'upgrade',
      summary: 'show the plans, ask, then upgrade stage by stage',
      options: [...fleetOptions, fleetTargetOption, rehearsalOption, ...upgradeOptions, outputOption],
      load: rollingOut(() => undefined),
    },
    {
      name: 'patch',
      summary: "install the system's updates stage by stage",
      options: maintenanceOptions(...patchChoices),
      load: rollingOut(({ securityOnly }) => ({
        maintenance: { kind: 'patch', securityOnly },
        reboot: 'if-needed',
      })),
    },
    {
      name: 'reboot',
      summary: 'reboot the nodes stage by stage',
      options: maintenanceOptions(ifNeededOption),
      load: rollingOut(({ ifNeeded }) => ({
        maintenance: { kind: 'reboot' },
        reboot: ifNeeded ? 'if-needed' : 'always',
      })),
    },
    {
      name: 'certs',
      summary: 'with renew, renew the certificates',
      options: [],
      subcommands: [
        {
          name: 'renew',
          summary: 'renew the certificates stage by stage',
          options: maintenanceOptions(),
          load: rollingOut(() => ({ maintenance: { kind: 'renewal' }, reboot: 'never' })),
        },
      ],
    },
    {
      name: 'watch',
      summary: 'follow a fleet rollout until it ends or needs a person',
      options: [anyIdOption, outputOption],
      load: () => import('./watch.ts'),
    },
    {
      name: 'report',
      summary: 'print one report on the stages, the clusters, the failures and the decisions',
      options: [anyIdOption, reportOption],
      load: () => import('./report.ts'),
    },
    steering('pause', '[name]', 'start no new cluster and no new node'),
    steering('resume', '[name]', 'undo a pause, ask a closed gate again, and restart the worker'),
    steering('approve', '<name>', "let a stage begin, or confirm a cluster's larger plan"),
    steering('retry', '<name>', 'plan a cluster again that is blocked, or whose operation has ended badly'),
    steering('skip', '<name>', 'go on without a cluster or a stage'),
    steering('commit', '[stage]', "end a stage's soak now, and go on"),
    steering('abort', '[name]', 'abort the open operations; for the whole fleet, then end'),
  ],
};
