/** The stages that replace the cluster's CA. The way back is the same stages, with the old CA as their target. */
import {
  isForServer,
  type Authority,
  type Bundle,
  type HostPki,
  type Leaf,
  type Rotation,
  type Side,
} from './pki.ts';

export type Stage = 'trust' | 'reissue' | 'drop';

export interface RotationStage {
  stage: Stage;
  to: Side;
}

/** What a machine's files lack for a stage. */
interface RotationWork {
  issuer: Authority;
  /** Each with what is to follow it in its file. */
  leaves: { leaf: Leaf; chain: string }[];
  bundles: Bundle[];
}

export function otherSide(side: Side): Side {
  return side === 'new' ? 'old' : 'new';
}

export function signingSideOf({ stage, to }: RotationStage): Side {
  return stage === 'trust' ? otherSide(to) : to;
}

/** The CA that signs comes first, since kubeadm pairs a file's first certificate with the key. */
export function trustedIn(at: RotationStage, rotation: Rotation): Authority[] {
  const signing = signingSideOf(at);
  return at.stage === 'drop' ? [rotation[signing]] : [rotation[signing], rotation[otherSide(signing)]];
}

export function workFor(at: RotationStage, rotation: Rotation, pki: HostPki): RotationWork {
  const ids = [rotation.old.id, rotation.new.id];
  const isOfRotation = ({ id }: Authority): boolean => ids.includes(id);
  const issuer = rotation[at.to];
  // With the cross-signed certificate, a client that knows only the other CA still accepts the server.
  const chainFor = (leaf: Leaf): string =>
    at.stage === 'reissue' && isForServer(leaf) ? issuer.crossSigned : '';
  return {
    issuer,
    leaves: pki.leaves
      .filter((leaf) => at.stage !== 'trust' && ids.includes(leaf.issuer ?? ''))
      .map((leaf) => ({ leaf, chain: chainFor(leaf) }))
      .filter(({ leaf, chain }) => leaf.issuer !== issuer.id || leaf.chain !== chain),
    bundles: pki.bundles
      .filter(({ authorities }) => authorities.some(isOfRotation))
      .flatMap(({ path, authorities }) => {
        const wanted = [...trustedIn(at, rotation), ...authorities.filter((each) => !isOfRotation(each))];
        return pemOf(wanted) === pemOf(authorities) ? [] : { path, authorities: wanted };
      }),
  };
}

/** A stage that has begun is repeated on every machine, since one may have its files and lack its restarts. */
export function stagesLeft(to: Side, rotation: Rotation | undefined, hosts: HostPki[]): Stage[] {
  if (!rotation) return to === 'new' ? ['trust', 'reissue', 'drop'] : [];
  const [target, other] = [rotation[to].id, rotation[otherSide(to)].id];
  const lacksTarget = ({ authorities }: Bundle): boolean =>
    authorities.some(({ id }) => id === other) && !authorities.some(({ id }) => id === target);
  if (!hosts.some(({ leaves }) => leaves.some(({ issuer }) => issuer === other))) return ['drop'];
  const isTrusted =
    hosts.some((host) => host.rotation?.isTrusted) && !hosts.some(({ bundles }) => bundles.some(lacksTarget));
  return isTrusted ? ['reissue', 'drop'] : ['trust', 'reissue', 'drop'];
}

export function pemOf(authorities: Authority[]): string {
  return authorities.map(({ pem }) => pem).join('');
}
