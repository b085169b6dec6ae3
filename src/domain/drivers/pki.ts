import type { Authority, Bundle, HostPki, Leaf, Side } from '../certificates/pki.ts';
import type { Job, JobState } from './job.ts';

/** A folder on the machine that holds new certificates until they are installed, and the old files afterwards. */
export interface Draft {
  upgradeId: string;
  name: string;
}

/** Both are PEM. */
export interface SigningRequest {
  request: string;
  publicKey: string;
}

export type Restart = 'kubelet' | 'control-plane';

/** One machine's certificates and keys. No call returns a key that belay could read. */
export interface Pki {
  read(): Promise<HostPki>;
  /** A certificate that shares its file with its key gets a new key. Others keep theirs, as two files cannot change at once. */
  request(draft: Draft, leaf: Leaf): Promise<SigningRequest>;
  /** The subject and the names come from `leaf`, whatever the request says. */
  sign(request: SigningRequest, leaf: Leaf, authority: Authority): Promise<string>;
  /** Writes the request for an external CA, and returns the answer if that lies beside it. */
  askExternally(request: SigningRequest, name: string): Promise<{ path: string; answer?: string }>;
  /** Returns the certificate's fingerprint, or throws `blocked` if it is no fit replacement for `leaf`. */
  draftLeaf(draft: Draft, leaf: Leaf, signed: Signed): Promise<string>;
  draftBundle(draft: Draft, bundle: Bundle): Promise<void>;
  /** Replaces the files by the draft's, or by those from before, and restarts what would not read them again. */
  install(job: Job, draft: Draft, files: 'target' | 'snapshot', restarts: Restart[]): Promise<JobState>;
  /** The components that do not run, or that run with a kubeconfig that has been replaced since. */
  staleComponents(): Promise<string[]>;
  /** Asks the API with each of these files, from the machine, and returns those that do not work. */
  tryKubeconfigs(paths: string[]): Promise<{ path: string; reason: string; isUnanswered: boolean }[]>;
  rotation: RotationFiles;
}

export interface Signed {
  request: SigningRequest;
  /** With its chain. */
  certificate: string;
  authority: Authority;
}

/** The two CAs of a rotation on a control-plane node, beside the cluster's CA at `caPath`. */
export interface RotationFiles {
  /** Makes the new CA, unless the node has it. */
  create(caPath: string): Promise<void>;
  /** Makes a key that never leaves this node, and returns its certificate for `seal`. */
  invite(upgradeId: string): Promise<string>;
  /** Both CAs with their keys, encrypted for the node that has the key of `recipient`. */
  seal(caPath: string, recipient: string): Promise<string>;
  open(upgradeId: string, caPath: string, sealed: string): Promise<void>;
  /** Drafts the CA's key, and the controller manager's flags: it cannot sign with a file of two CAs. */
  draftSigner(draft: Draft, caPath: string, signer: { side: Side; isAlone: boolean }): Promise<void>;
  markTrusted(caPath: string, isTrusted: boolean): Promise<void>;
  /** Like `PublishedCa.holders`, for the node's kubeconfigs. */
  holders(previous: string, next: string): Promise<string[]>;
  remove(caPath: string): Promise<void>;
}

/** Where the API publishes the cluster's CA, and who else has it. Certificates are PEM. */
export interface PublishedCa {
  /** Writes the CAs for nodes that join, and takes `dropped` out of those that aggregated API servers trust. */
  publish(trusted: string[], dropped?: string): Promise<void>;
  /** The namespaces whose pods do not get all of `trusted` yet, or still get `dropped`. */
  namespacesBehind(trusted: string[], dropped?: string): Promise<string[]>;
  /** The objects that have `previous` without `next`, or a certificate that `previous` has signed. */
  holders(previous: string, next: string): Promise<string[]>;
  /** Whether the same is true of belay's own kubeconfig. */
  isOwnAccessAffected(previous: string, next: string): Promise<boolean>;
}
