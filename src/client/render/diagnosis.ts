import type { LogReport } from '../../domain/diagnosis/index.ts';
import type { Diagnosis } from '../../domain/diagnosis/verdict.ts';
import { count, listSome } from '../../domain/format.ts';
import { groupBy } from './findings.ts';
import { blocks, dim, labelled, paragraph, toned, type Line } from './text.ts';

const NODES_NAMED = 5;
const SUBJECTS_SHOWN = 3;

export function diagnosisLines({ findings, telling, truncated }: LogReport, width: number): Line[] {
  const note = 'The log holds more cases than belay keeps track of. Read it in parts to see them all.';
  return blocks(
    findings.length === 0 ? unknownLines(telling, width) : [],
    ...groupBy(findings, ({ id }) => id).map((kind) => kindLines(kind, width)),
    truncated ? paragraph([], dim(note), width) : [],
  );
}

function unknownLines(errorLines: string[], width: number): Line[] {
  if (errorLines.length === 0) return [['No known failure in this log.']];
  return [
    ...paragraph([], 'No known failure in this log, but these lines look like errors:', width),
    ...labelled('seen', errorLines, width),
  ];
}

/** Nodes with the same failure and subject share a block. */
function kindLines(kind: Diagnosis[], width: number): Line[] {
  const subjects = groupBy(kind, ({ subject }) => subject);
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
