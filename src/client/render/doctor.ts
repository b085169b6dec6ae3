import { count, listSome } from '../../domain/format.ts';
import type { RepairReport } from '../../domain/operations/repair/planner.ts';
import { hasBlockers } from '../../domain/plan/report.ts';
import type { Spec } from '../../domain/spec.ts';
import { countHosts, findingsBlock, phasesBlocks, titleLine } from './plan.ts';
import { blocks, dim, paragraph, toned, type Line } from './text.ts';

const NODES_NAMED = 6;

/** Prints the findings first, then the plan that repairs them. */
export function doctorLines(
  report: RepairReport,
  spec: Spec,
  server: string,
  width: number,
  mode: 'advise' | 'fix',
): Line[] {
  const { plan, findings, finished } = report;
  const well = `Nothing found on ${listSome(finished, NODES_NAMED)}`;
  return blocks(
    [titleLine(plan, plan.from, server)],
    findingsBlock(findings, width),
    ...phasesBlocks(plan, spec, width),
    findings.length > 0 && finished.length > 0 ? paragraph([], dim(well), width) : [],
    paragraph(
      [hasBlockers(report) ? toned('bad', '✗ ') : toned('good', '✓ ')],
      verdictOf(report, mode),
      width,
    ),
  );
}

function verdictOf({ plan, findings, finished, obstacles }: RepairReport, mode: 'advise' | 'fix'): string {
  const visits = countHosts(plan);
  if (findings.length === 0)
    return `Nothing found: ${count(finished.length, 'node')} started and stopped pods.`;
  if (obstacles.length > 0)
    return 'Nothing is repaired while another operation is open, unless you end it by adding --take-over to --fix.';
  if (visits === 0) return 'belay cannot repair this itself. No node has been changed.';
  return mode === 'fix'
    ? `${count(visits, 'node')} to repair. Each remedy is tried once, and proved.`
    : `${count(visits, 'node')} to repair: belay doctor --fix. No node has been changed.`;
}
