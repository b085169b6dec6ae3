/** One cluster's row in `belay fleet status`. */
import type { InstalledAddon } from '../addons/find.ts';
import { breakOf, fitOfRange, rangeOf } from '../addons/ranges.ts';
import { needsRenewal, type CertificateListing } from '../certificates/listing.ts';
import type { UpgradeLease } from '../facts/cluster.ts';

export interface Overview {
  uid?: string;
  nodes?: { ready: number; total: number };
  /** Of the kubelets and the control plane, oldest first. */
  versions?: string[];
  certificates?: CertificatesOverview;
  /** Each as `NAME VERSION`. */
  addonsOutOfRange?: string[];
  lease?: UpgradeLease;
  /** Why a part is missing or incomplete. Without `api`, the cluster has not answered. */
  unread: Partial<Record<'api' | 'certificates' | 'addons', string>>;
}

interface CertificatesOverview {
  /** When the first one that is in use expires. */
  firstEndMs: number;
  needRenewal: boolean;
}

export function certificatesOverviewOf({
  certificates,
}: CertificateListing): CertificatesOverview | undefined {
  // A kubelet renews its own certificate late in its life, which says nothing unless it has failed to.
  const counted = certificates.filter(
    (each) => needsRenewal(each) || (each.state !== 'unverified' && each.renewedBy !== 'kubelet'),
  );
  if (counted.length === 0) return undefined;
  return {
    firstEndMs: Math.min(...counted.map(({ validToMs }) => validToMs)),
    needRenewal: counted.some(needsRenewal),
  };
}

export function addonsOutOfRange(addons: InstalledAddon[], kubernetes: string): string[] {
  return addons
    .filter(({ known, version, owner }) => {
      const fit = fitOfRange(rangeOf(known, version), kubernetes);
      const isOut =
        fit === 'too-old' || fit === 'too-new' || breakOf(known, version, kubernetes) !== undefined;
      return isOut && !owner.movesWithKubernetes;
    })
    .map(({ name, version = '' }) => `${name} ${version}`);
}
