import {
  needsRenewal,
  type CertificateListing,
  type ListedCertificate,
  type Renewer,
} from '../../domain/certificates/listing.ts';
import { count, listSome } from '../../domain/format.ts';
import { groupedBy } from '../../domain/group-by.ts';
import { blocks, dim, paragraph, table, toned, type Line, type Span } from './text.ts';

const RENEWERS: Record<Renewer, { name: string; remedy: string }> = {
  kubeadm: {
    name: 'kubeadm',
    remedy: 'run belay certs renew. An upgrade renews it too.',
  },
  kubelet: {
    name: 'the kubelet',
    remedy: 'it should have rotated it: see its log, and kubectl get csr. belay certs renew replaces it.',
  },
  restart: { name: 'a restart', remedy: 'restart that server.' },
  issuer: {
    name: 'its issuer',
    remedy: "run belay certs renew if one of the cluster's CAs has signed it, or else ask who has.",
  },
  'new-ca': {
    name: 'a new CA',
    remedy: "belay certs rotate-ca replaces the cluster's CA. Replace any other by hand.",
  },
  removal: { name: 'removing it', remedy: 'remove it and its key, and restart the kubelet.' },
};

/** One row stands for the same certificate on all nodes where it is in the same state, with the earliest end. */
export function certificateLines({ certificates, unread }: CertificateListing, width: number): Line[] {
  const soonestFirst = certificates.toSorted((a, b) => a.validToMs - b.validToMs);
  const groups = groupedBy(soonestFirst, (each) => [nameOf(each), each.state, each.renewedBy].join('\n'));
  const rows = [...groups.values()].map((group) => [
    nameOf(group[0]),
    endOf(group[0]),
    RENEWERS[group[0].renewedBy].name,
    listSome([...new Set(group.map(({ node }) => node))].sort()),
  ]);
  const due = certificates.filter(needsRenewal);
  const gaps = groupedBy(unread, ({ message }) => message);
  return blocks(
    rows.length > 0 ? table([['CERTIFICATE', 'ENDS', 'RENEWED BY', 'NODES'].map(dim), ...rows]) : [],
    [...gaps].flatMap(([message, on]) =>
      paragraph([toned('warn', '? ')], `${listSome(on.map(({ node }) => node))}: ${message}`, width),
    ),
    [...new Set(due.map(({ renewedBy }) => RENEWERS[renewedBy]))].flatMap(({ name, remedy }) =>
      paragraph([toned('warn', '! ')], `Renewed by ${name}: ${remedy}`, width),
    ),
    paragraph([], summaryOf(certificates.length, due.length, unread.length > 0), width),
  );
}

function nameOf({ path, servedBy, isCa }: ListedCertificate): string {
  if (path === undefined) return `served by ${servedBy.join(', ')}`;
  if (servedBy.length > 0) return `${path}, served`;
  return isCa && path.endsWith('.conf') ? `${path}, its CA` : path;
}

function endOf({ validToMs, state }: ListedCertificate): Span {
  const day = new Date(validToMs).toISOString().slice(0, 10);
  if (state === 'valid') return day;
  if (state === 'unverified') return dim(`${day}, unverified`);
  return toned(state === 'expired' ? 'bad' : 'warn', `${day}, ${state}`);
}

function summaryOf(total: number, due: number, isIncomplete: boolean): string {
  const verdict = `${due || 'None'} of ${count(total, 'certificate')} must be renewed.`;
  return isIncomplete ? `${verdict} The list is incomplete.` : verdict;
}

/** docs/reference/json.md describes it. */
export function certificatesDocument({ certificates, unread }: CertificateListing): object {
  return {
    certificates: certificates.map(
      ({ node, path, servedBy, subject, fingerprint, isCa, validToMs, state, renewedBy }) => ({
        node,
        path,
        servedBy,
        subject,
        fingerprint,
        ca: isCa,
        validUntil: new Date(validToMs).toISOString(),
        state,
        renewedBy,
      }),
    ),
    unread,
  };
}
