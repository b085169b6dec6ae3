import { bearsOurCordon } from '../allowance.ts';
import { pressureFindings } from '../pressure.ts';
import { nodesToVisit, type Survey } from '../survey.ts';
import type { Finding } from '../findings/finding.ts';

/** It blocks where the node's own gate would wait for it. */
export function checkPressure(survey: Survey): Finding[] {
  const toVisit = new Set(nodesToVisit(survey));
  return survey.nodes.flatMap((node) =>
    pressureFindings(node, toVisit.has(node) && !bearsOurCordon(node) ? 'blocker' : 'warning'),
  );
}
