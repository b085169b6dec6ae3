import semver from 'semver';

/** Docker's 19.03 is no strict semver. */
const LOOSE = { loose: true };

/** Finds the version in a program's output: `Kubernetes v1.34.3`, `containerd://1.7.24~ds1`. */
export function versionIn(text: string): string | undefined {
  return /(?<!\d)\d+\.\d+\.\d+/.exec(text)?.[0];
}

export function compareVersions(a: string, b: string): number {
  return semver.compare(a, b, LOOSE);
}

export function majorOf(version: string): number {
  return semver.major(version, LOOSE);
}

export function minorOf(version: string): number {
  return semver.minor(version, LOOSE);
}

export function sameMinor(a: string, b: string): boolean {
  return majorOf(a) === majorOf(b) && minorOf(a) === minorOf(b);
}

/** `1.34`, of `1.34.3`. */
export function seriesOf(version: string): string {
  return `${majorOf(version)}.${minorOf(version)}`;
}

export function isOlder(a: string, b: string): boolean {
  return compareVersions(a, b) < 0;
}

export function newest(versions: string[]): string | undefined {
  return versions
    .filter((version) => semver.valid(version))
    .sort(compareVersions)
    .at(-1);
}

export function oldest(versions: string[]): string | undefined {
  return versions.filter((version) => semver.valid(version)).sort(compareVersions)[0];
}

/** `3.5.4`, of `registry:5000/mirrored-coreos-etcd:v3.5.4`. */
export function versionOfImage(image: string | undefined): string | undefined {
  return versionIn(/:([^/:@]+)(?:@|$)/.exec(image ?? '')?.[1] ?? '');
}
