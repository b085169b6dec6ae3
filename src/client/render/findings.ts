import type { Finding } from '../../domain/findings/finding.ts';
import { listSome } from '../../domain/format.ts';
import { groupsOf, type Group } from '../../domain/group-by.ts';
import { dim, fit, paragraph, toned, type Line, type Tone } from './text.ts';

/** Most severe first. */
const SEVERITY_TONES: Record<Finding['severity'], Tone> = { blocker: 'bad', warning: 'warn', info: 'busy' };
const SEVERITIES = Object.keys(SEVERITY_TONES);
const SEVERITY_WIDTH = 9;
const NODES_NAMED = 5;
const WORDINGS_SHOWN = 5;

/** Findings of one kind share a block, and nodes with the same message share a line. */
export function findingLines(findings: Finding[], width: number): Line[] {
  const sorted = findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return groupsOf(sorted, ({ severity, id }) => `${severity} ${id}`).flatMap((kind) =>
    kindLines(kind, width),
  );
}

function kindLines(kind: Group<Finding>, width: number): Line[] {
  const { severity } = kind[0];
  const label = ['  ', ...fit([toned(SEVERITY_TONES[severity], severity)], SEVERITY_WIDTH)];
  const indent = [' '.repeat(2 + SEVERITY_WIDTH)];
  const wordings = groupsOf(kind, ({ message, remedy, diff }) => [message, remedy, diff].join('\n'));
  const shown = wordings.slice(0, WORDINGS_SHOWN);
  const hidden = wordings.slice(WORDINGS_SHOWN).flat();

  const lines = shown.flatMap((same, index) => {
    const { id, ignored, message, cause, remedy, seen = [], diff = [] } = same[0];
    // Show a blocker's id, since --ignore takes it.
    const tag = ignored ? ` (${id}, overridden)` : (cause ?? severity === 'blocker') ? ` (${id})` : '';
    const nodes = listSome(nodesOf(same), NODES_NAMED);
    const sharesNextRemedy = shown[index + 1]?.[0].remedy === remedy;
    return [
      ...paragraph(index === 0 ? label : indent, [nodes && `${nodes}: `, message, tag].join(''), width),
      ...(cause ? paragraph(indent, cause, width) : []),
      ...seen.slice(0, 1).flatMap((line) => paragraph([...indent, dim('seen ')], dim(line), width)),
      ...diff.flatMap((line) => paragraph([...indent, line.slice(0, 2)], line.slice(2), width)),
      ...(sharesNextRemedy || remedy === '' ? [] : paragraph([...indent, dim('→ ')], dim(remedy), width)),
    ];
  });
  if (hidden.length === 0) return lines;
  const where = listSome(nodesOf(hidden), NODES_NAMED);
  const more = `${hidden.length} more like this${where && `, on ${where}`}; -o json has them all`;
  return [...lines, ...paragraph(indent, dim(more), width)];
}

function nodesOf(findings: Finding[]): string[] {
  return [...new Set(findings.flatMap(({ node }) => node ?? []))];
}
