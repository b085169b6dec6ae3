/** Judges each addon against the hops of an upgrade, and finds the order of its own upgrades. */
import semver from 'semver';
import { unlessFailed } from '../errors.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import { controlPlaneVersions, seriesBetween, stopsOf } from '../operations/upgrade/hops.ts';
import { isOlder, oldest, sameMinor, seriesOf } from '../version.ts';
import { findAddons, type InstalledAddon } from './find.ts';
import { conflictOf, orderOf, type AddonMove, type Demands, type Release } from './order.ts';
import { HELM, PLAIN_MANIFESTS } from './owner.ts';
import { breakOf, firstOf, fitOfChart, fitOfRange, rangeOf, releasesOf, strictestOf } from './ranges.ts';
import { removedKindsIn } from './removed-kinds.ts';
import { manifestsAt, type AddonSettings } from './settings.ts';
import type { AddonMethod, AddonUpgrade, Offer } from './upgrade.ts';

export interface Assessment {
  addon: InstalledAddon;
  /** Set if belay.yaml asks for its upgrade. */
  asked?: AddonSettings;
  /** Empty if it can stay as it is, or if there is no order. */
  moves: (AddonMove<Candidate> & { upgrade?: AddonUpgrade })[];
  conflict?: [string, string];
}

interface Candidate extends Release {
  offer?: Offer;
}

/** The versions of Kubernetes that the addons will meet: today's, and one for each hop to a later minor. */
export function kubernetesStopsOf(state: ClusterState): string[] {
  const { to } = state.spec;
  const from = oldest(controlPlaneVersions(state)) ?? oldest(state.nodes.map((node) => node.kubeletVersion));
  if (from === undefined) return [];
  if (to === undefined || sameMinor(from, to) || isOlder(to, from)) return [from];
  const named = new Map(stopsOf(state).map(({ series, version }) => [series, version]));
  return [from, ...seriesBetween(from, to).map((series) => named.get(series) ?? `${series}.0`), to];
}

export function installedAddonsOf({ preflight = {}, spec }: ClusterState): InstalledAddon[] {
  const { workloads, helmReleases } = preflight;
  if (!Array.isArray(workloads)) return [];
  return findAddons(workloads, unlessFailed(helmReleases) ?? [], spec.addons);
}

/** Whether this is an installation that belay.yaml asks to upgrade. `release` chooses among several. */
export function askedOf(
  { name, release }: InstalledAddon,
  { spec }: ClusterState,
): AddonSettings | undefined {
  const given = spec.addons?.[name];
  const isMeant =
    given?.release === undefined || given.release === `${release?.namespace ?? ''}/${release?.name ?? ''}`;
  return given?.versions && isMeant ? given : undefined;
}

/** Which kind of source the owner takes. Any other owner is waited for. */
export function sourceKeyOf({ owner }: InstalledAddon): 'chart' | 'manifests' | undefined {
  return owner.name === HELM ? 'chart' : owner.name === PLAIN_MANIFESTS ? 'manifests' : undefined;
}

/** The listed versions that are newer than the installed one, oldest first. */
export function versionsAhead(addon: InstalledAddon, { versions = [] }: AddonSettings): string[] {
  const installed = sourceKeyOf(addon) === 'chart' ? addon.release?.chart?.version : addon.version;
  const comparable = semver.valid(installed ?? '', { loose: true });
  return comparable ? semver.sort(versions.filter((each) => semver.gt(each, comparable))) : [];
}

export function assessAddons(state: ClusterState): Assessment[] {
  const stops = kubernetesStopsOf(state);
  return installedAddonsOf(state)
    .filter(({ owner }) => !owner.movesWithKubernetes)
    .map((addon) => assess(addon, askedOf(addon, state), stops, state));
}

function assess(
  addon: InstalledAddon,
  asked: AddonSettings | undefined,
  stops: string[],
  state: ClusterState,
): Assessment {
  const { name, known, version, release } = addon;
  if (version === undefined || !known || stops.length === 0) return { addon, asked, moves: [] };
  const candidate = (own: string, kubeVersion?: string, kinds?: string[]): Candidate => ({
    version: own,
    fits: stops.map((stop) =>
      strictestOf(
        fitOfRange(rangeOf(known, firstOf(own)), stop),
        fitOfChart(kubeVersion, stop),
        (breakOf(known, firstOf(own), stop) ?? removedKindsIn(kinds, stops[0] ?? stop, stop)[0])
          ? 'too-old'
          : 'unknown',
      ),
    ),
  });
  const found = unlessFailed(state.addonOffers?.get(name));
  const offers = found?.offers ?? [];
  const newer = !asked
    ? releasesOf(known)
        .filter((each) => isOlder(version, firstOf(each)))
        .map((each) => candidate(each))
    : sourceKeyOf(addon)
      ? offers.map((offer) => ({ ...candidate(offer.version, offer.kubeVersion, offer.kinds), offer }))
      : versionsAhead(addon, asked).map((each) => candidate(firstOf(each)));

  const installed = candidate(version, release?.chart?.kubeVersion, release?.kinds);
  const demands: Demands<Candidate> = {
    ...known,
    stops,
    releases: [installed, ...newer],
    endsOnNewest: !!asked,
  };
  const moves = orderOf(demands);
  if (!moves) return { addon, asked, moves: [], conflict: conflictOf(demands) };
  if (!asked) return { addon, moves };

  const upgradeOf = ({ from, to }: AddonMove<Candidate>): AddonUpgrade => ({
    name,
    namespace: addon.namespace,
    from: from.version,
    to: to.version,
    method: methodOf(
      addon,
      asked,
      from.offer ?? { listed: version, sha256: found?.installed?.sha256 ?? '' },
      to.offer,
    ),
    irreversible: known.irreversible,
  });
  return { addon, asked, moves: moves.map((move) => ({ ...move, upgrade: upgradeOf(move) })) };
}

function methodOf(
  { owner, release }: InstalledAddon,
  { chart, repository, manifests = '' }: AddonSettings,
  from: Pick<Offer, 'listed' | 'sha256'>,
  to: Offer | undefined,
): AddonMethod {
  if (!to) return { kind: 'owner', owner };
  if (chart && release) {
    const { namespace, name } = release;
    return {
      kind: 'helm',
      release: { namespace, name },
      chart: { chart, repository, version: to.listed, sha256: to.sha256 },
    };
  }
  const pinned = ({ listed, sha256 }: typeof from): { location: string; sha256: string } => ({
    location: manifestsAt(manifests, listed),
    sha256,
  });
  return { kind: 'manifests', from: pinned(from), to: pinned(to) };
}

/** Whether the plan itself replaces the installed release. Its order then keeps the addon in range. */
export function isUpgraded({ moves }: Assessment): boolean {
  return moves.some(({ upgrade }) => upgrade);
}

/** `before the hop to 1.34`, or `after the hop to 1.34` at the last stop. */
export function describeStop(stops: string[], stop: number): string {
  const [here = '', next] = stops.slice(stop);
  if (next) return `before the hop to ${seriesOf(next)}`;
  return stop > 0 ? `after the hop to ${seriesOf(here)}` : 'now';
}
