import type { V1CSIDriver } from '@kubernetes/client-node';

import type { LabelledMounts } from '../../../domain/facts/labelled-mounts.ts';
import type { Api } from '../api.ts';
import { metadataOf } from '../metadata.ts';
import { listVolumes } from '../volumes.ts';

export async function readLabelledMounts(api: Api): Promise<LabelledMounts> {
  const listed = await api.listAsSent(
    'list CSI drivers',
    '/apis/storage.k8s.io/v1/csidrivers',
    {},
    (item) => {
      const driver = item as Partial<V1CSIDriver>;
      return driver.spec?.seLinuxMount ? [metadataOf(driver).name] : [];
    },
  );
  const ofCsi = listed.flat();
  const bound = await listVolumes(api, ({ spec }) => {
    const [namespace, name] = [spec?.claimRef?.namespace, spec?.claimRef?.name];
    // The kubelet's in-tree iSCSI and Fibre Channel plugins also mount with an SELinux label.
    const inTree = spec?.iscsi ? 'iSCSI' : spec?.fc && 'Fibre Channel';
    const driver = inTree ?? ofCsi.find((each) => each === spec?.csi?.driver);
    return driver && namespace && name ? [{ driver, claim: `${namespace}/${name}` }] : [];
  });
  const volumes = bound.flat();
  return {
    drivers: [...new Set([...ofCsi, ...volumes.map(({ driver }) => driver)])],
    claims: volumes.map(({ claim }) => claim),
  };
}
