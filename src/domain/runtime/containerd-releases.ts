/** What containerd's RELEASES.md and release notes say of its releases. */
import { isOlder, majorOf, minorOf, seriesOf } from '../version.ts';

const LAST_OF_1 = '1.7';
/** From 2.3 on, every third minor has long-term support. */
const LTS_EVERY = 3;

/** The minors that containerd supports a direct upgrade to, the nearest first. */
function stepsFrom(series: string): string[] {
  const [major, minor] = [majorOf(`${series}.0`), minorOf(`${series}.0`)];
  if (series === LAST_OF_1) return ['2.0', '2.3'];
  const next = `${major}.${minor + 1}`;
  if (series === '1.6') return [next, '2.0'];
  return major > 1 && minor % LTS_EVERY === 0 ? [next, `${major}.${minor + LTS_EVERY}`] : [next];
}

/** The shortest chain of supported upgrades to `to`, as minors. Undefined for a downgrade to an older minor. */
export function supportedRoute(from: string, to: string): string[] | undefined {
  const route: string[] = [];
  let series: string | undefined = seriesOf(from);
  while (series !== seriesOf(to)) {
    series = stepsFrom(series).findLast((step) => !isOlder(to, `${step}.0`));
    if (series === undefined || route.length > 20) return undefined;
    route.push(series);
  }
  return route;
}

export function hasStaticArchive(version: string): boolean {
  return !isOlder(version, '1.7.0');
}

/** The oldest glibc that the regular archive needs. Releases before 2.1 run wherever Kubernetes does. */
export function glibcNeededBy(version: string): string | undefined {
  return isOlder(version, '2.1.0') ? undefined : '2.34';
}

/** These releases exit if an imported file has a higher `version` than the root file. 2.3.5 removed that check. */
export function refusesNewerDropIn(version: string): boolean {
  return !isOlder(version, '2.3.0') && isOlder(version, '2.3.5');
}
