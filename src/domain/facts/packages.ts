/** What a node's package manager has installed, and whether an upgrade goes through it. */

export const PACKAGE_MANAGERS = ['apt', 'dnf', 'zypper'] as const;

export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export const RUNTIME_SOURCES = ['auto', 'package', 'archive'] as const;

export type RuntimeSource = (typeof RUNTIME_SOURCES)[number];

export interface RuntimePackages {
  manager: PackageManager;
  /** The daemon's package first. */
  names: string[];
}

export interface PackageFacts {
  /** Absent where no package owns the runtime, or the system is a read-only image. */
  runtimePackages?: RuntimePackages & {
    /** The unit runs plain files that belay put in place of the packages' own. */
    isShadowed: boolean;
    /** The packages have a runc or crun of their own, as containerd.io does. */
    haveOci: boolean;
    /** The unit's file, where it is the package's and someone has edited it. */
    editedUnit?: string;
  };
  /** The keyrings of the per-minor apt repositories that have expired or soon will. */
  expiringKeyrings?: ExpiringKeyring[];
}

export interface ExpiringKeyring {
  path: string;
  expiresAtMs: number;
}

interface PackageOptions {
  source?: RuntimeSource;
  sha256?: string;
  static?: boolean;
}

/** The packages through which a release of the runtime is installed. Undefined where it comes as an archive. */
export function runtimePackagesFor(
  options: PackageOptions,
  facts: PackageFacts,
): RuntimePackages | undefined {
  // An upgrade begun by an older belay has no `source`, and continues with archives.
  const { source = 'archive', sha256 } = options;
  const namesAnArchive = sha256 !== undefined || options.static === true;
  if (!facts.runtimePackages || source === 'archive' || (source === 'auto' && namesAnArchive))
    return undefined;
  const { manager, names } = facts.runtimePackages;
  return { manager, names };
}

/** Whether a shadowed runtime goes back to its packages even if its version stays. */
export function mustUnshadow({ source }: PackageOptions, facts: PackageFacts): boolean {
  return source === 'package' && facts.runtimePackages?.isShadowed === true;
}

/** Whether installing the packages replaces an OCI runtime, or removes the shims that live pods were started with. */
export function packagesStrandPods({ runtimePackages }: PackageFacts): boolean {
  return runtimePackages !== undefined && (runtimePackages.isShadowed || runtimePackages.haveOci);
}

/** The package facts after a runtime change, for planning the next hop. */
export function factsAfter<Facts extends PackageFacts>(
  facts: Facts,
  change: { installs: boolean; packages?: RuntimePackages } | undefined,
): Facts {
  if (!facts.runtimePackages || !change?.installs) return facts;
  return { ...facts, runtimePackages: { ...facts.runtimePackages, isShadowed: !change.packages } };
}
