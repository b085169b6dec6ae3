import type { Finding } from '../../domain/findings/finding.ts';
import { count } from '../../domain/format.ts';
import type { RepairReport } from '../../domain/operations/repair/planner.ts';
import { visitPhasesOf } from '../../domain/plan/plan.ts';
import { hasBlockers } from '../../domain/plan/report.ts';
import { confirm } from '../confirm.ts';
import { EXIT } from '../exit.ts';
import type { DoctorFlags } from '../flags.ts';
import { prepareRepair } from '../planning.ts';
import { doctorLines } from '../render/doctor.ts';
import { findingsDocument, planDocument } from '../render/documents.ts';
import { blockerLines, countHosts } from '../render/plan.ts';
import { Output } from '../render/screen.ts';
import { launch, requireConfirmer, rivalFindings } from '../upgrades/launch.ts';
import { withTemporal } from '../upgrades/temporal.ts';

export async function run(flags: DoctorFlags): Promise<number> {
  if (flags.fix) requireConfirmer(flags, 'belay doctor');
  const output = new Output(flags);
  const { screen } = output;

  const planning = await prepareRepair(flags, output.progress);
  if ('blocker' in planning) {
    output.result(findingsDocument([planning.blocker]), blockerLines(planning.blocker, screen.width));
    return EXIT.blocked;
  }
  const { report, spec, server } = planning;
  if (!flags.fix) {
    output.result(planDocument(report, spec), doctorLines(report, spec, server, screen.width, 'advise'));
    return hasBlockers(report) ? EXIT.blocked : EXIT.done;
  }

  const rivals = await rivalFindings(report, flags);
  report.findings.push(...rivals);
  report.obstacles.push(...rivals);
  screen.print(doctorLines(report, spec, server, screen.width, 'fix'));
  const refusal = await reasonNotToStart(report, flags);
  if (refusal !== undefined) {
    output.result(planDocument(report, spec));
    return refusal;
  }
  const status = await withTemporal((temporal) => launch(temporal, planning, flags, output));
  return status === EXIT.done && !flags.detach && leavesBlockers(report) ? EXIT.blocked : status;
}

async function reasonNotToStart(report: RepairReport, { yes }: DoctorFlags): Promise<number | undefined> {
  const visits = countHosts(report.plan);
  if (report.obstacles.length > 0) return EXIT.blocked;
  if (visits === 0) return hasBlockers(report) ? EXIT.blocked : EXIT.done;
  return yes === true || (await confirm(`Repair ${count(visits, 'node')}?`)) ? undefined : EXIT.failed;
}

/** Whether a blocker remains after the repair, such as an unreachable node, which does not stop other repairs. */
function leavesBlockers({ findings, plan }: RepairReport): boolean {
  const visited = new Set(visitPhasesOf(plan).flatMap(({ rows }) => rows.map(([name]) => name)));
  // No remedy renews a certificate.
  const stays = ({ id, node = '' }: Finding): boolean => !visited.has(node) || id === 'certificate-expired';
  return findings.some((finding) => finding.severity === 'blocker' && stays(finding));
}
