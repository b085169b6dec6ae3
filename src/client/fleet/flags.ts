import { Option } from 'commander';
import { ListOption } from '../flag-rules.ts';
import {
  commaList,
  exitCodeOption,
  integerIn,
  planFormatOption,
  type OperatorCommandFlags,
  type OutputFlags,
} from '../flags.ts';

export interface OverviewFlags extends OutputFlags {
  file: string;
  timeout: number;
}

export interface RollOutFlags extends OutputFlags {
  file: string;
  skip?: string[];
  to?: string;
  reboot?: string;
  rehearsal?: boolean;
  dryRun?: boolean;
  detailedExitcode?: boolean;
  yes?: boolean;
  detach?: boolean;
  reason?: string;
}

export interface SteerFlags extends OperatorCommandFlags {
  id?: string;
}

export const fleetFileOption = new Option('-f, --file <file>', 'the fleet').default('fleet.yaml');

export const timeoutOption = new Option(
  '--timeout <seconds>',
  'how long to wait for each answer of a cluster',
)
  .argParser(integerIn(1, 3600))
  .default(20);

export const fleetOptions = [
  fleetFileOption,
  new ListOption('--skip <names>', 'leave out these clusters or stages; may be repeated', commaList),
];

export const fleetTargetOption = new Option(
  '--to <version>',
  "the Kubernetes version to reach, in place of each cluster's own",
);

export const fleetPlanOptions = [exitCodeOption, planFormatOption];

export const openIdOption = new Option('--id <id>', 'default: the one open fleet rollout');
export const anyIdOption = new Option('--id <id>', 'default: the open fleet rollout, or else the latest');
