import type { Finding } from '../findings/finding.ts';
import { MAX_SEEN, type Case, type OpenFailures } from './open-failures.ts';
import { asEvidence } from './redaction.ts';
import type { Explanation, Rule } from './rule.ts';
import { RULES, type RuleId } from './rules/index.ts';

export interface Diagnosis extends Omit<Finding, 'cause'>, Explanation {
  /** The first lines that show it, with secrets redacted. */
  seen: string[];
  /** The path, slice, flag or file that it is about. */
  subject?: string;
  /** How often the log shows it. */
  count: number;
}

/** One diagnosis for each failure, node and subject. With `onFirstMatch`, no sign has to repeat. */
export function diagnosesOf(openFailures: OpenFailures, onFirstMatch: boolean): Diagnosis[] {
  const provenCases = (rule: Rule): Case[] =>
    openFailures.casesOf(rule).filter(({ count, times }) => onFirstMatch || count >= times);

  return RULES.flatMap((rule) => {
    const causes = RULES.filter(({ id }) => rule.yieldsTo?.includes(id)).flatMap(provenCases);
    const explainedNodes = new Set(causes.map(({ node }) => node));
    const isExplained = ({ node }: Case): boolean =>
      node === undefined ? causes.length > 0 : explainedNodes.has(node) || explainedNodes.has(undefined);
    const cases = provenCases(rule).filter((known) => !isExplained(known));
    return merged(cases).map((known) => diagnosisOf(rule, known));
  });
}

/** Merges a case that has no subject into a case of the same node that has one, since both are one failure. */
function merged(cases: Case[]): Case[] {
  const subjects = new Map(cases.flatMap(({ node, subject }) => (subject ? [[node, subject] as const] : [])));
  const byName = new Map<string, Case>();
  for (const known of cases) {
    const subject = known.subject ?? subjects.get(known.node);
    const name = [known.node, subject].join(' ');
    const { count = 0, seen = [] } = byName.get(name) ?? {};
    byName.set(name, {
      ...known,
      subject,
      count: count + known.count,
      seen: [...new Set([...seen, ...known.seen])].slice(0, MAX_SEEN),
    });
  }
  return [...byName.values()];
}

function diagnosisOf({ id, severity, message, explain }: Rule<RuleId>, known: Case): Diagnosis {
  const { node, seen, count } = known;
  const subject = known.subject && asEvidence(known.subject);
  return {
    id,
    severity,
    ...(node && { node: asEvidence(node) }),
    message,
    ...explain(subject),
    ...(subject && { subject }),
    seen,
    count,
  };
}
