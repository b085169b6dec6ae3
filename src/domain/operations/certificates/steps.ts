import { signingSideOf, type RotationStage } from '../../certificates/rotation.ts';
import type { Side } from '../../certificates/pki.ts';
import type { Restart } from '../../drivers/pki.ts';
import type { NodeRef } from '../../facts/cluster.ts';
import type { StepTypes } from '../../plan/step-type.ts';

export type CertificateStep =
  /** `signers` have the CAs' keys. The first also takes the requests for a CA whose key no machine has. */
  | ({ kind: 'issue-certificates'; signers: NodeRef[] } & (
      { paths: string[]; isEtcdHost: boolean } | RotationStage
    ))
  | { kind: 'install-certificates'; restarts: Restart[] }
  | { kind: 'prove-certificates' }
  /** A pod reads the cluster's CA only as it starts, and a drain leaves those of DaemonSets. */
  | { kind: 'restart-pods' };

export type CertificatePhase =
  /** Writes the requests for an external CA, and pauses until all have their answers. */
  | { kind: 'await-certificates' }
  | ({ kind: 'create-ca' } & Keepers)
  | ({ kind: 'publish-ca' } & Keepers & RotationStage)
  /** Names who still needs the CA that is to go, and pauses. */
  | ({ kind: 'confirm-drop'; to: Side } & Keepers)
  /** Records whether every pod trusts both CAs, which a later plan cannot see. */
  | ({ kind: 'mark-trust'; isTrusted: boolean } & Keepers)
  | ({ kind: 'remove-rotation' } & Keepers);

export interface Keepers {
  /** The control-plane nodes. If any has both CAs, the first has. */
  keepers: [NodeRef, ...NodeRef[]];
}

/** What a visit has drafted, for its proof. */
export interface Drafted {
  /** The fingerprint of each new certificate, by its file. */
  leaves: Record<string, string>;
  /** The ids of the CAs in each changed list of them, by its file. */
  bundles: Record<string, string[]>;
  /** Those that must be accepted afterwards. */
  kubeconfigs: string[];
}

const RESTARTS: Record<Restart, string> = {
  kubelet: 'restart the kubelet',
  'control-plane': 'restart the static pods that use them, except etcd',
};

export const CERTIFICATE_STEP_TYPES: StepTypes<CertificateStep> = {
  'issue-certificates': {
    describe: (step) => ('paths' in step ? step.paths.map((path) => `renew ${path}`) : [describeStage(step)]),
    effects: (step) => ({ certificates: 'paths' in step ? step.paths.join(', ') : describeStage(step) }),
  },
  'install-certificates': { describe: ({ restarts }) => restarts.map((restart) => RESTARTS[restart]) },
  'prove-certificates': {},
  'restart-pods': { describe: () => ['drain, and restart its DaemonSet pods'] },
};

function describeStage(at: RotationStage): string {
  const side = signingSideOf(at);
  return {
    trust: 'trust both CAs',
    reissue: `certificates from the ${side} CA`,
    drop: `trust only the ${side} CA`,
  }[at.stage];
}
