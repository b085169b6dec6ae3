import type { Rule } from '../diagnosis/rule.ts';
import { RULES, RULES_WITHOUT_LOG, type RuleId } from '../diagnosis/rules/index.ts';
import type { Entry, Topic } from './topic.ts';

/** A look at a node can find these failures before they have broken anything, so they may be warnings. */
const FOUND_EARLY: RuleId[] = ['oci-runtime-switched', 'runtime-not-restarted', 'kubelet-before-runtime'];

/** The topic of the log rules. It omits an id that a plan's check shares, which is listed under that check's topic. */
export function logsBeside(
  topics: readonly Topic[],
): Omit<Topic, 'entries'> & { entries: Record<RuleId, Entry> } {
  const rules = RULES.filter(({ id }) => !topics.some(({ entries }) => id in entries));
  return {
    title: 'Known failures',
    note: '[Diagnosis](diagnosis.md#known-failures) says what each looks like in a log, and [Repair nodes](../guides/repair.md) says what `doctor` does.',
    entries: Object.fromEntries(rules.map((rule) => [rule.id, entryOf(rule)])) as Record<RuleId, Entry>,
  };
}

function entryOf({ id, severity, message }: Rule<RuleId>): Entry {
  // A plan reads no logs, so only the failures in RULES_WITHOUT_LOG can block it.
  const overridable = id in RULES_WITHOUT_LOG;
  const when = `${overridable ? 'A log or a look at the node' : 'A log'} shows: ${message}.`;
  if (severity !== 'blocker') return { severities: [severity], when };
  return { severities: FOUND_EARLY.includes(id) ? ['blocker', 'warning'] : ['blocker'], overridable, when };
}
