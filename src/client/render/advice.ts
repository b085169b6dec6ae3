/**
 * A failing step writes its advice without knowing the upgrade's state when a person reads it. This file adapts the
 * commands in the advice to the current state. Every `next` line of an upgrade passes through here.
 */
import type { Option } from 'commander';
import { pasteable } from '../../domain/pasteable.ts';
import { restoringOf } from '../../domain/plan/node-plan.ts';
import {
  commandFromSignal,
  NODE_VERBS,
  refusalOf,
  UPGRADE_VERBS,
  type OperatorCommand,
} from '../../domain/rollout/commands.ts';
import { isEnding } from '../../domain/rollout/rollout.ts';
import { commandWithAccess } from '../../worker/access-flags.ts';
import { accessOptions, planOptions } from '../flags.ts';
import { isDeadDemo } from '../upgrades/catalogue.ts';
import type { UpgradeView } from '../upgrades/view.ts';

/** Matches a command that takes an upgrade's id, up to the place where the id goes. */
const ON_THE_UPGRADE =
  /\bbelay (?:(retry|skip|rollback|approve|logs|accept-loss|set max-unavailable) ([^\s;]*[^\s;,.)])|(pause|resume|abort|commit|status|watch|report)\b)/g;
/** Matches a command that connects to the cluster and does not have its access flags yet. */
const ON_THE_CLUSTER =
  /\bbelay (doctor|upgrade|restore|certs|migrate cgroup-v2|host-keys(?! -))\b( --fix| --to [\w.-]*\w| renew\b| rotate-ca(?: --back)?)?( --take-over)?/g;

/** Drops each clause whose command would be refused, and adds ids and flags to the rest. May return ''. */
export function advised(advice: string, view: UpgradeView): string {
  return advice
    .split('; ')
    .filter((clause) => !isRefused(clause, view))
    .map((clause) => withAccess(withId(clause, view), view))
    .join('; ');
}

/** The remedy, plus how to apply it to an open upgrade if it names a flag or a setting. */
export function remedyLines(remedy: string, view: UpgradeView): string[] {
  const lines = [advised(remedy, view)];
  const prose = remedy.replace(/\bbelay [\w-]+ -[^;]*/g, '');
  if (view.open && !isEnding(view.rollout) && view.header.access) {
    if (mentions(prose, accessOptions)) {
      const command = view.embedded ? advised('belay resume', view) : 'belay worker';
      lines.push(`Give the cluster access flags to ${command}, and then retry.`);
    }
    if (mentions(prose, planOptions) || prose.includes('belay.yaml'))
      lines.push(
        `The ${view.header.purpose} keeps the settings that it began with. To change one, start it again with --take-over.`,
      );
  }
  return lines.filter((line) => line !== '');
}

/** The commands that the upgrade would accept for this node now. */
export function nextCommands(node: string, view: UpgradeView): string[] {
  return [...NODE_VERBS, 'abort' as const]
    .filter((verb) => accepts({ verb, node }, view))
    .map((verb) => [verb, ...(verb === 'abort' ? [] : [pasteable(node)]), ...idOf(view)])
    .map((words) => `belay ${words.join(' ')}`);
}

/** Whether the cluster's Lease may still name this upgrade. */
export function holdsLease({ open, cutShort, rollout }: UpgradeView): boolean {
  if (cutShort) return true;
  return open ? rollout.lost === undefined : rollout.remains.some((each) => each.startsWith('the Lease'));
}

function accepts(command: OperatorCommand, view: UpgradeView): boolean {
  if (isDeadDemo(view) && command.verb !== 'abort') return false;
  return refusalOf(command, view.plannedVisits, view.rollout, view.spec) === undefined;
}

function isRefused(clause: string, view: UpgradeView): boolean {
  const isAnothers = view.rollout.lost !== undefined && !view.cutShort;
  if (clause.search(ON_THE_CLUSTER) >= 0 && (!view.header.access || isAnothers)) return true;
  return [...clause.matchAll(ON_THE_UPGRADE)].some(([, command = '', operand = '', bare]) => {
    const verb = [...UPGRADE_VERBS, ...NODE_VERBS].find((each) => each === (bare ?? command.split(' ')[0]));
    const fields =
      operand === '--control-plane'
        ? { controlPlane: true }
        : { node: operand, maxUnavailable: Number(operand), workloads: operand.split(',') };
    return verb !== undefined && !accepts(commandFromSignal(verb, fields), view);
  });
}

/** The id is left out if the command would find this upgrade anyway: the only open one, and not a dead demo. */
function idOf(view: UpgradeView): string[] {
  return view.open && !view.othersAreOpen && !isDeadDemo(view) ? [] : [pasteable(view.id)];
}

function withId(clause: string, view: UpgradeView): string {
  if (clause.includes(` ${view.id}`)) return clause;
  return clause.replace(ON_THE_UPGRADE, (command) => [command, ...idOf(view)].join(' '));
}

/** Adds the access flags. Without them, a command would use whichever cluster the shell's kubeconfig names. */
function withAccess(clause: string, view: UpgradeView): string {
  return clause.replace(ON_THE_CLUSTER, (_, command: string, own: string | undefined) => {
    const startsWork = own !== undefined || command === 'restore';
    const takeOver = startsWork && holdsLease(view) ? ['--take-over'] : [];
    const point = command === 'restore' ? restorePointOf(view) : [];
    const words = [...(own?.trim().split(' ') ?? []), ...point, ...takeOver];
    return commandWithAccess([command, ...words], view.header.access ?? {});
  });
}

/** Names the restore point: by default a restore takes the latest, which may not be the one that this restore used. */
function restorePointOf({ plannedVisits }: UpgradeView): string[] {
  const pointId = plannedVisits[0] && restoringOf(plannedVisits[0].nodePlan)?.pointId;
  return pointId === undefined ? [] : [pointId];
}

function mentions(text: string, options: Option[]): boolean {
  const words = new Set(text.match(/(?<![\w-])--?[a-z][\w-]*/g));
  return options.some(({ long }) => long !== undefined && words.has(long));
}
