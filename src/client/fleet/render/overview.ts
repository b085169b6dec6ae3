import { endOfLifeOf } from '../../../domain/facts/end-of-life.ts';
import type { Overview } from '../../../domain/fleet/overview.ts';
import { listSome } from '../../../domain/format.ts';
import { timestamp } from '../../render/documents.ts';
import { blocks, dim, paragraph, table, toned, type Line, type Span } from '../../render/text.ts';

const DAY_MS = 86_400_000;
const SOON_MS = 90 * DAY_MS;

export interface OverviewRow extends Overview {
  name: string;
  stage: string;
}

export function overviewLines(rows: OverviewRow[], width: number, nowMs: number): Line[] {
  const heads = ['CLUSTER', 'STAGE', 'VERSION', 'READY', 'SUPPORT', 'CERTIFICATES', 'ADDONS', 'OPEN'].map(
    dim,
  );
  const cells = rows.map(
    ({ name, stage, versions, nodes, certificates, addonsOutOfRange, lease, unread }): Span[] => [
      name,
      stage,
      versions ? [...new Set([versions[0], versions.at(-1)])].join(' to ') : toned('bad', 'no answer'),
      nodes ? toned(nodes.ready < nodes.total ? 'warn' : 'good', `${nodes.ready}/${nodes.total}`) : '',
      versions?.[0] ? supportOf(versions[0], nowMs) : '',
      certificatesOf(certificates, unread, nowMs),
      versions ? addonsOf(addonsOutOfRange, unread) : '',
      lease?.upgradeId ?? (versions ? dim('-') : ''),
    ],
  );
  const notes = rows.flatMap(({ name, addonsOutOfRange = [], unread }) =>
    [
      ...(addonsOutOfRange.length > 0 ? [`out of range: ${listSome(addonsOutOfRange, 10)}`] : []),
      ...Object.entries(unread).map(([part, why]) => (part === 'api' ? why : `${part} not read: ${why}`)),
    ].flatMap((note) => paragraph([toned('warn', '! '), `${name}: `], note, width)),
  );
  return blocks(table([heads, ...cells]), notes);
}

function supportOf(version: string, nowMs: number): Span {
  const day = endOfLifeOf(version);
  if (day === undefined) return dim('unknown');
  const leftMs = Date.parse(day) + DAY_MS - nowMs;
  if (leftMs <= 0) return toned('bad', `ended ${day}`);
  return leftMs < SOON_MS ? toned('warn', `until ${day}`) : `until ${day}`;
}

function certificatesOf(
  certificates: Overview['certificates'],
  unread: Overview['unread'],
  nowMs: number,
): Span {
  // An unread machine may have an earlier date, so only bad news is shown then.
  if (!certificates || (unread.certificates && !certificates.needRenewal))
    return unread.certificates ? dim('unread') : '';
  const day = new Date(certificates.firstEndMs).toISOString().slice(0, 10);
  if (certificates.firstEndMs <= nowMs) return toned('bad', `expired ${day}`);
  return certificates.needRenewal ? toned('warn', `renew by ${day}`) : `until ${day}`;
}

function addonsOf(outOfRange: Overview['addonsOutOfRange'], unread: Overview['unread']): Span {
  if (!outOfRange) return dim('unread');
  if (outOfRange.length === 0) return unread.addons ? dim('partly read') : 'in range';
  return toned('warn', `${outOfRange.length} out of range${unread.addons ? ', partly read' : ''}`);
}

/** docs/reference/json.md describes it. */
export function overviewDocument(rows: OverviewRow[]): object {
  return {
    clusters: rows.map(
      ({ name, stage, uid, versions, nodes, certificates, addonsOutOfRange, lease, unread }) => ({
        name,
        stage,
        answers: unread.api === undefined,
        uid,
        versions,
        nodes: nodes && { ready: nodes.ready, total: nodes.total },
        endOfSupport: versions?.[0] && endOfLifeOf(versions[0]),
        certificates: certificates && {
          firstExpiry: timestamp(certificates.firstEndMs),
          needRenewal: certificates.needRenewal,
        },
        addonsOutOfRange,
        openUpgradeId: lease?.upgradeId,
        unread,
      }),
    ),
  };
}
