/** Checks the upgrades of addons that belay.yaml asks for, and shows what each would change. */
import { assessAddons, sourceKeyOf, versionsAhead, type Assessment } from '../addons/assess.ts';
import { UNTYPED } from '../addons/objects.ts';
import { describeOwner } from '../addons/owner.ts';
import { addonsToUpgrade } from '../addons/settings.ts';
import { describeAddonUpgrade, type ObjectChange, type Offers } from '../addons/upgrade.ts';
import { BelayError } from '../errors.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { AddonOnCopy } from '../facts/copy.ts';
import { diffLines, shortPath } from '../facts/differences.ts';
import type { Finding } from '../findings/finding.ts';
import { count, listSome } from '../format.ts';
import { blocker } from './blocker.ts';
import { unlessNotRun } from './not-run.ts';

const MAX_DIFF_LINES = 40;
const MAX_REFUSALS = 5;

export function checkAddonUpgrades(state: ClusterState): Finding[] {
  const { preflight, spec } = state;
  const asked = addonsToUpgrade(spec);
  if (!preflight || asked.length === 0) return [];
  const unread = [preflight.workloads, preflight.helmReleases].find((each) => each instanceof BelayError);
  if (unread) return [unavailable('the addons cannot be found', unread)];

  const assessed = assessAddons(state);
  return asked.flatMap(([name]) => {
    const own = assessed.filter((each) => each.asked && each.addon.name === name);
    return check(name, own, state).map((finding) => ({ ...finding, subject: name }));
  });
}

function check(name: string, found: Assessment[], state: ClusterState): Finding[] {
  const offers = state.addonOffers?.get(name);
  const unclear = (message: string, remedy: string): Finding[] => [blocker('addon-unclear', message, remedy)];
  const [assessment, ...others] = found;
  if (!assessment?.asked)
    return unclear(
      `belay.yaml asks to upgrade ${name}, and the cluster has no such addon that belay may upgrade`,
      `use a name that belay addons prints, or set addons.${name}.images or addons.${name}.release`,
    );
  const { addon, asked, conflict } = assessment;
  if (others.length > 0)
    return unclear(
      `${name} is installed ${found.length} times, in ${listSome(found.map((each) => each.addon.namespace))}`,
      `choose one with addons.${name}.release`,
    );
  if (addon.version === undefined)
    return unclear(
      `nothing in the cluster shows the version of ${name}`,
      'give its image a tag beside the digest',
    );
  const key = sourceKeyOf(addon);
  if (key && asked[key] === undefined)
    return unclear(
      `${name} was installed with ${describeOwner(addon.owner)}, and has no ${key} in belay.yaml`,
      `set addons.${name}.${key}`,
    );
  if (key === 'chart' && !addon.release?.chart)
    return unclear(
      `${name} has no deployed Helm release that belay can read`,
      `see its state: helm -n ${addon.namespace} list`,
    );
  if (offers instanceof BelayError) return [unavailable(`${name} cannot be planned`, offers)];
  // The plan is made several times, at first without the charts.
  if (key && !offers) return [];
  if (conflict) {
    const remedy = `list other releases under addons.${name}.versions, correct addons.${name}.ranges, or choose another target`;
    return [blocker('addon-no-order', `no order keeps ${name} in range: ${conflict.join(', but ')}`, remedy)];
  }
  if (versionsAhead(addon, asked).length === 0) return [];
  const tried = state.copy?.addons?.filter(({ upgrade }) => upgrade.name === name) ?? [];
  return [
    ...edited(name, offers),
    ...changing(assessment),
    ...tried.flatMap((each) => refusedOnCopy(each, state)),
  ];
}

function unavailable(what: string, { message, details }: BelayError): Finding {
  return {
    ...blocker('addon-unavailable', `${what}: ${message}`, details.remedy ?? 'run the command again'),
    seen: details.seen,
  };
}

function edited(name: string, offers: Offers | undefined): Finding[] {
  const edits = offers?.installed?.edits ?? [];
  if (edits.length === 0) return [];
  const message = `${name} differs from the manifests of its own version in ${count(edits.length, 'object')}, and the upgrade would undo that`;
  const remedy = `make the same edits in a copy of each version's manifests, and name those in addons.${name}.manifests`;
  return [{ ...blocker('addon-edited', message, remedy), diff: linesOf(edits) }];
}

function refusedOnCopy({ upgrade, kubernetes, refusals }: AddonOnCopy, state: ClusterState): Finding[] {
  const title = describeAddonUpgrade(upgrade);
  return unlessNotRun(refusals, `${title}, on a copy of the control plane`, (seen) => {
    if (seen.length === 0) return [];
    // What another owner upgrades is not on the copy, and this addon may need its new kinds.
    const isWhole = assessAddons(state).every(({ moves }) =>
      moves.every((move) => move.upgrade?.method.kind !== 'owner'),
    );
    const helmMayPass = upgrade.method.kind === 'helm' && seen.every((line) => line.includes(UNTYPED));
    return [
      {
        id: 'addon-refused',
        severity: isWhole && !helmMayPass ? 'blocker' : 'warning',
        message: `on a copy of the control plane, Kubernetes ${kubernetes} refuses ${count(seen.length, 'object')} of ${title}`,
        seen: seen.slice(0, MAX_REFUSALS),
        remedy: 'remove the cause, or list another version',
      },
    ];
  });
}

function changing({ moves }: Assessment): Finding[] {
  return moves.flatMap(({ stop, to: { offer }, upgrade }, place): Finding[] => {
    if (!offer || !upgrade) return [];
    const title = describeAddonUpgrade(upgrade);
    const { changes, refusal } = offer;
    // A later upgrade meets another cluster than the one that the dry run asked.
    const isDecisive = stop === 0 && place === 0;
    if (refusal !== undefined) {
      const remedy = isDecisive
        ? 'remove the cause, or list another version'
        : 'check that an earlier step removes the cause';
      const message = `a dry run of ${title} fails today`;
      return [
        {
          id: 'addon-refused',
          severity: isDecisive ? 'blocker' : 'warning',
          message,
          seen: [refusal],
          remedy,
        },
      ];
    }
    const back = upgrade.irreversible
      ? 'it cannot go back, so back up its data first'
      : 'if it fails, belay puts it back, except for its CRDs';
    if (!changes) {
      const message = `the chart of ${title} needs a later Kubernetes, so its changes cannot be shown yet`;
      return [{ id: 'addon-changes', severity: 'info', message, remedy: back }];
    }
    const message = `${title} differs from today in ${count(changes.length, 'object')}`;
    return [
      {
        id: 'addon-changes',
        severity: upgrade.irreversible ? 'warning' : 'info',
        message,
        diff: linesOf(changes),
        remedy: back,
      },
    ];
  });
}

/** Of the values it shows only images, since any other may come from a secret. */
function linesOf(changes: ObjectChange[]): string[] {
  const lines = changes.flatMap(({ object, verb, fields }) => {
    if (verb !== 'changed') return `${verb === 'added' ? '+' : '-'} ${object}`;
    const images = fields.filter(({ path }) => /[cC]ontainers\[[^\]]*\]\.image$/.test(path));
    const others = fields.filter((field) => !images.includes(field)).map(shortPath);
    return [`  ${object}${others.length > 0 ? `: ${listSome(others)}` : ''}`, ...diffLines(images)];
  });
  const more = lines.length - MAX_DIFF_LINES;
  return more > 0 ? [...lines.slice(0, MAX_DIFF_LINES), `  and ${count(more, 'more line')}`] : lines;
}
