/** Reads which CA has signed each of a machine's certificates, and which keys the machine has. */
import type { X509Certificate } from 'node:crypto';
import { posix } from 'node:path';
import { z } from 'zod';
import {
  daysFor,
  type Authority,
  type HostPki,
  type Leaf,
  type Rotation,
  type Side,
} from '../../../domain/certificates/pki.ts';
import { certificatesIn, hasSigned, issuerOf, keyIdOf } from '../../pem.ts';
import { shownFiles } from '../preflight/files.ts';
import type { Remote } from '../remote.ts';
import { flag, lines, text } from '../shapes.ts';
import { lookAtCertificates, type SeenCertificates } from './certificates.ts';
import { profileOf } from './profile.ts';
import { issuedOf } from './x509.ts';

const KEYS = z.object({ lacks: lines, real: lines, keyed: lines, owner: text });
const ROTATION = z.object({ pem: shownFiles, isTrusted: flag });
const ROTATION_FOLDER = 'belay-rotation';

export async function readPki(remote: Remote): Promise<HostPki> {
  const seen = await lookAtCertificates(remote);
  const { apiServer, etcd } = seen.flags;
  const files = seen.pems
    .filter(({ path }) => posix.basename(posix.dirname(path)) !== ROTATION_FOLDER)
    .flatMap(({ path, pem }) => {
      const [first, ...rest] = certificatesIn(pem);
      return first ? { path, first, rest } : [];
    });
  const clusterCa = clusterCaOf(seen);
  const [{ lacks, real, keyed, owner }, rotation] = await Promise.all([
    remote.ask(['inspect_keys', ...files.map(({ path }) => path)], KEYS),
    clusterCa === undefined ? undefined : readRotation(remote, clusterCa),
  ]);

  const bundles = files.filter(({ first }) => first.ca);
  const trusted = bundles.flatMap(({ first, rest }) => [first, ...rest]);
  const leaves = files
    // Two settings may name one file by different links.
    .filter(
      ({ first }, at) =>
        !first.ca &&
        !files.slice(0, at).some((other, before) => !other.first.ca && real[before] === real[at]),
    )
    .map(({ path, first, rest }): Leaf => {
      const issuer = issuerOf([first, ...rest], trusted);
      return {
        ...issuedOf(first),
        path,
        issuer: issuer && keyIdOf(issuer),
        chain: issuer && hasSigned(issuer, first) ? rest.join('') : '',
        profile: keyed.includes(path) ? profileOf(first) : undefined,
        days: daysFor(issuedOf(first), issuer && issuedOf(issuer), seen.nowMs),
        isRotated: seen.rotated.includes(path),
      };
    });
  // In a kubeconfig, the key is the client's.
  const hasCaKey = (path: string): boolean => keyed.includes(path) && !seen.kubeconfigs.includes(path);
  return {
    nowMs: seen.nowMs,
    leaves,
    bundles: bundles.map(({ path, first, rest }) => ({
      path,
      authorities: [
        authorityOf(first, path, hasCaKey(path)),
        ...rest.map((each) => authorityOf(each, path, false)),
      ],
    })),
    served: seen.served,
    kubeconfigs: seen.kubeconfigs,
    hasControlPlane: 'secure-port' in apiServer,
    etcdAuthorities: bundles
      .filter(({ path }) => path === etcd['trusted-ca-file'] || path === etcd['peer-trusted-ca-file'])
      .flatMap(({ first, rest }) => [first, ...rest].map(keyIdOf)),
    clusterCa,
    rotation,
    owner: owner || undefined,
    obstacle: seen.unread[0] ?? (lacks.length > 0 ? `it lacks ${lacks.join(' and ')}` : undefined),
  };
}

function authorityOf(certificate: X509Certificate, path: string, hasKey: boolean): Authority {
  return { ...issuedOf(certificate), id: keyIdOf(certificate), path, pem: certificate.toString(), hasKey };
}

function clusterCaOf({ flags: { apiServer, signing } }: SeenCertificates): string | undefined {
  const path = apiServer['client-ca-file'];
  if (path === undefined || !/^[\w./-]+\.crt$/.test(path) || Object.keys(signing).length !== 2)
    return undefined;
  const inRotation = ['old', 'new'].map((side) => posix.join(posix.dirname(path), ROTATION_FOLDER, side));
  const signsWith = (stem: string): boolean =>
    signing['cluster-signing-cert-file'] === `${stem}.crt` &&
    signing['cluster-signing-key-file'] === `${stem}.key`;
  return [path.replace(/\.crt$/, ''), ...inRotation].some(signsWith) ? path : undefined;
}

async function readRotation(remote: Remote, caPath: string): Promise<Rotation | undefined> {
  const { pem: files, isTrusted } = await remote.ask(['inspect_rotation', caPath], ROTATION);
  const named = (name: string): { path: string; certificate?: X509Certificate } => {
    const { path = '', content = '' } = files.find((file) => posix.basename(file.path) === name) ?? {};
    return { path, certificate: certificatesIn(content)[0] };
  };
  const sideOf = (side: Side): Rotation[Side] | undefined => {
    const { path, certificate } = named(`${side}.crt`);
    const crossSigned = named(`${side}.cross.crt`).certificate?.toString();
    return certificate && crossSigned ? { ...authorityOf(certificate, path, true), crossSigned } : undefined;
  };
  const [old, fresh] = [sideOf('old'), sideOf('new')];
  return old && fresh && { old, new: fresh, isTrusted };
}
