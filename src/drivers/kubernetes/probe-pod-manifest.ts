/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { V1Pod } from '@kubernetes/client-node';

import type { ProbePod } from '../../domain/facts/cluster.ts';
import { KUBE_SYSTEM } from './api.ts';
import type { Resources } from './probe-pod-resources.ts';

export const PROBE_POD_LABEL = 'kube-belay/canary';

const NOBODY = 65535;

/** A pod that any cluster admits (the `restricted` level), that can do nothing, and that ends by itself. */
export function probePodManifest({ node, image }: ProbePod, resources: Resources): V1Pod {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      namespace: KUBE_SYSTEM,
      generateName: 'belay-canary-',
      labels: { [PROBE_POD_LABEL]: 'true' },
    },
    spec: {
      // Naming the node bypasses the scheduler, and so the cordon.
      nodeName: node,
      tolerations: [{ operator: 'Exists' }],
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      restartPolicy: 'Never',
      // Not 0: then the API would remove the pod without waiting for its kubelet, which proves nothing.
      terminationGracePeriodSeconds: 5,
      activeDeadlineSeconds: 3600,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: NOBODY,
        runAsGroup: NOBODY,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [
        {
          name: 'canary',
          image,
          imagePullPolicy: 'IfNotPresent',
          resources,
          securityContext: {
            allowPrivilegeEscalation: false,
            capabilities: { drop: ['ALL'] },
            readOnlyRootFilesystem: true,
          },
        },
      ],
    },
  };
}
