import { count, formatDuration, listSome } from '../../domain/format.ts';
import type { RestoreReport } from '../../domain/operations/restore/planner.ts';
import { describePlanTarget } from '../../domain/plan/plan.ts';
import { hasBlockers } from '../../domain/plan/report.ts';
import type { Spec } from '../../domain/spec.ts';
import { findingsBlock, phasesBlocks, titleLine } from './plan.ts';
import { blocks, bold, labelled, paragraph, toned, type Line } from './text.ts';

const KINDS_NAMED = 40;

export function restoreLines(
  report: RestoreReport,
  spec: Spec,
  server: string,
  width: number,
  nowMs: number,
): Line[] {
  const { plan, findings } = report;
  return blocks(
    [titleLine(plan, describePlanTarget(plan), server)],
    ...phasesBlocks(plan, spec, width),
    findingsBlock(findings, width),
    discardLines(report, width, nowMs),
    hasBlockers(report)
      ? paragraph([toned('bad', '✗ ')], 'It cannot start. Nothing has been changed.', width)
      : [],
  );
}

function discardLines({ point, discards }: RestoreReport, width: number, nowMs: number): Line[] {
  const takenAt = new Date(point.takenAtMs).toISOString().replace(/\.\d+/, '');
  const kinds = Object.entries(discards?.objects ?? {})
    .sort(([, a], [, b]) => b - a)
    .map(([resource, amount]) => `${amount}\u00a0${resource}`);
  return [
    [
      bold(
        `This discards all that the cluster has stored in the last ${formatDuration(nowMs - point.takenAtMs)}`,
      ),
    ],
    ...labelled('since', [`${takenAt}, when ${point.upgradeId} took its snapshot`], width),
    ...labelled(
      'writes',
      [discards ? `${count(discards.writes, 'write')} to etcd` : 'unknown, as etcd gives no answer'],
      width,
    ),
    ...labelled('changed', kinds.length > 0 ? [listSome(kinds, KINDS_NAMED)] : [], width),
    ...labelled(
      'also',
      ['Objects deleted since then come back. The contents of volumes, and the runtimes, stay as they are.'],
      width,
    ),
  ];
}
