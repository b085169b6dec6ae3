import type { FirstFailure, LogReport } from '../../domain/diagnosis/index.ts';
import type { Diagnosis } from '../../domain/diagnosis/verdict.ts';
import { count, listSome } from '../../domain/format.ts';
import { groupsOf } from '../../domain/group-by.ts';
import { blocks, dim, labelled, paragraph, toned, type Line } from './text.ts';

const NODES_NAMED = 5;
const SUBJECTS_SHOWN = 3;

export function diagnosisLines({ findings, firstFailure, truncated }: LogReport, width: number): Line[] {
  const note = 'The log holds more cases than belay keeps track of. Read it in parts to see them all.';
  return blocks(
    findings.length === 0 && !firstFailure ? [['No known failure in this log.']] : [],
    firstFailure ? firstFailureLines(firstFailure, width) : [],
    ...groupsOf(findings, ({ id }) => id).map((kind) => kindLines(kind, width)),
    truncated ? paragraph([], dim(note), width) : [],
  );
}

function firstFailureLines(failure: FirstFailure, width: number): Line[] {
  const { node, message, line, consequences, remedy } = failure;
  return [
    ...paragraph([], toned('bad', node ? `${node}: ${message}` : message), width),
    ...labelled('unknown', [`no known cause, seen ${count(failure.count, 'time')}`], width),
    ...labelled('first', [line], width),
    ...labelled('also', consequences, width),
    ...labelled('next', [remedy], width),
  ];
}

/** Nodes with the same failure and subject share a block. */
function kindLines(kind: Diagnosis[], width: number): Line[] {
  const subjects = groupsOf(kind, ({ subject }) => subject);
  const hidden = subjects.slice(SUBJECTS_SHOWN).flat().length;
  return blocks(
    ...subjects.slice(0, SUBJECTS_SHOWN).map((same) => findingLines(same, width)),
    hidden > 0 ? paragraph([], dim(`${hidden} more like this; -o json has them all`), width) : [],
  );
}

function findingLines(same: [Diagnosis, ...Diagnosis[]], width: number): Line[] {
  const [{ id, severity, message, cause, seen, remedy }] = same;
  const nodes = same.flatMap(({ node }) => node ?? []);
  const headline = nodes.length > 0 ? `${listSome(nodes, NODES_NAMED)}: ${message}` : message;
  const times = same.reduce((sum, finding) => sum + finding.count, 0);
  return [
    ...paragraph([], toned(severity === 'blocker' ? 'bad' : 'warn', headline), width),
    ...labelled(severity, [`${id}, seen ${count(times, 'time')}`], width),
    ...labelled('cause', [cause], width),
    ...labelled('seen', seen, width),
    ...labelled('next', [remedy], width),
  ];
}
