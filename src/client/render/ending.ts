import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_SPEC } from '../../domain/spec.ts';
import { commandWithAccess } from '../../worker/access-flags.ts';
import type { UpgradeView } from '../upgrades/view.ts';
import { advised, holdsLease } from './advice.ts';

const AFTER_RESTORE =
  "The discarded data is in member.before-* in etcd's data folder on each member. Delete it when you are sure.";

/** The next steps for the operator once an upgrade has ended. */
export function afterEnd(view: UpgradeView): string[] {
  const { status, header, cutShort } = view;
  if (!header.access) return [];
  if (status.state === 'failed' && !cutShort)
    return [`To see who holds the cluster now: ${commandWithAccess(['status'], header.access)}`];
  if (header.purpose === 'restore') {
    const again =
      'The control plane may be down. To start over (with -i while there is no API): belay restore';
    return [status.state === 'done' ? AFTER_RESTORE : advised(again, view)];
  }
  if (cutShort) return [`Its Lease and cordons may remain. To finish the job: ${sameAgain(view)}`];
  return status.done < status.total ? [`To visit the nodes that are left: ${sameAgain(view)}`] : [];
}

/** Offers a command with only `--to` if all settings were defaults. Otherwise it would lose limits, hooks and gates. */
function sameAgain(view: UpgradeView): string {
  if (view.header.purpose === 'repair') return advised('belay doctor --fix', view);
  const { to, ...settings } = view.spec;
  if (to !== undefined && isDeepStrictEqual(asStored(settings), asStored(DEFAULT_SPEC)))
    return advised(`belay upgrade --to ${to}`, view);
  const flags = [...limitOf(view), ...(holdsLease(view) ? ['--take-over'] : [])];
  return `run the command that began it again${flags.length > 0 ? `, with ${flags.join(' ')}` : ''}.`;
}

/** No node shows that it has had the operator's command or a reboot, so a new plan would visit them all again. */
function limitOf({ header: { purpose }, status: { nodes } }: UpgradeView): string[] {
  if (purpose !== 'run' && purpose !== 'reboot') return [];
  const left = nodes.filter(({ state }) => state !== 'done' && state !== 'gone').map(({ name }) => name);
  return left.length > 0 ? [`--limit ${left.join()}`] : [];
}

function asStored(value: object): unknown {
  return JSON.parse(JSON.stringify(value));
}
