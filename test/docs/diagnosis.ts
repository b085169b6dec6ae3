import { diagnoseLines } from '../../src/domain/diagnosis/index.ts';
import type { Rule } from '../../src/domain/diagnosis/rule.ts';
import { RULES } from '../../src/domain/diagnosis/rules/index.ts';
import { FAILURES, ID, nodeTable } from '../domain/diagnosis/logs.ts';
import { code, fromTerminal, paragraphs } from './markdown.ts';

const [TABLE_HEAD, ...TABLE_ROWS] = nodeTable(
  ['w2', 'Ready', 'v1.33.7', 'cri-o://1.32.4'],
  ['w3', 'Ready,SchedulingDisabled', 'v1.33.7', 'cri-o://1.33.2'],
);

export function diagnosisParts(): Record<string, string> {
  return { rules: paragraphs(...RULES.map(sectionOf)) };
}

function sectionOf({ id, severity, message, explain }: Rule): string {
  const samples = FAILURES.filter(([sampleId]) => sampleId === id);
  const lines = samples.map(([, , line, times]) => (times ? `${line}  (${times} times)` : line));
  const { cause, remedy } = explain(samples[0]?.[1]);
  return paragraphs(
    `### ${code(id)}`,
    `A ${severity}: ${fromTerminal(message)}.`,
    ['```text', ...(lines.length > 0 ? lines : tableShowing(id)), '```']
      .join('\n')
      .replaceAll(ID, ID.slice(0, 8)),
    `- **Cause.** ${fromTerminal(cause)}\n- **Remedy.** ${fromTerminal(remedy)}`,
  );
}

/** For a rule that reads `kubectl get nodes`, and no log. */
function tableShowing(id: string): string[] {
  const row = TABLE_ROWS.find((each) => diagnoseLines([each]).some((finding) => finding.id === id));
  if (!row) throw new Error(`the rule ${id} has no sample`);
  return [TABLE_HEAD, row];
}
