import type { Outlook } from '../../../domain/outlook.ts';
import type { Api } from '../api.ts';
import { listBudgets } from '../budgets.ts';
import { listHelmReleases, readRequestedApis } from './apis-in-use.ts';
import { listAutoscalers } from './autoscaler.ts';
import { readKubeadmConfigs } from './kubeadm-configs.ts';
import { readLabelledMounts } from './labelled-mounts.ts';
import { findForbidden } from './permissions.ts';
import { listPinnedClaims, listRooms } from './placement.ts';
import { listWebhooks } from './webhooks.ts';

export function outlookOf(api: Api): Outlook {
  return {
    autoscalers: () => listAutoscalers(api),
    labelledMounts: () => readLabelledMounts(api),
    budgets: () => listBudgets(api),
    rooms: () => listRooms(api),
    pinnedClaims: () => listPinnedClaims(api),
    webhooks: () => listWebhooks(api),
    forbidden: (drain) => findForbidden(api, drain?.whenBlocked === 'delete'),
    requestedApis: () => readRequestedApis(api),
    helmReleases: () => listHelmReleases(api),
    kubeadmConfigs: () => readKubeadmConfigs(api),
  };
}
