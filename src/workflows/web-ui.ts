import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import { SEARCH_ATTRIBUTES } from '../domain/rollout/workflow.ts';
import { REMEDIES } from '../domain/visit/remedies.ts';
import { STEP_TITLES } from '../domain/visit/step-keys.ts';
import { describeOutcome, failureIn, type Outcome, type VisitProgress } from '../domain/visit/visit.ts';

export function searchAttribute(name: keyof typeof SEARCH_ATTRIBUTES, value: string): SearchAttributePair {
  return { key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[name], 'KEYWORD'), value };
}

/** Escapes text from the cluster, because the Web UI renders Markdown. */
export function asText(text: string): string {
  return text
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .replace(/[\\`*_[\]<>&|~!#@]|:(?=\/\/)|(?<=www)\./g, '\\$&');
}

export function stepInWords({ step, goingBack, remedy }: VisitProgress): string {
  const target = remedy ? `Remedy (${REMEDIES[remedy].title})` : goingBack && 'Going back';
  return target ? `${target}: ${STEP_TITLES[step]}` : STEP_TITLES[step];
}

export function outcomeAsMarkdown(node: string, outcome: Outcome): string {
  const failure = failureIn(outcome);
  const done = asText(describeOutcome(node, outcome));
  if (!failure) return done;
  return [
    `**${asText(node)}: ${STEP_TITLES[failure.step]}:** ${asText(failure.message)}`,
    '',
    ...(failure.cause ? [`- cause: ${asText(`${failure.id ?? ''}: ${failure.cause}`)}`] : []),
    ...(failure.seen ?? []).slice(-3).map((line) => `- seen: ${asText(line)}`),
    `- done: ${done}`,
    ...(failure.remedy ? [`- remedy: ${asText(failure.remedy)}`] : []),
  ].join('\n');
}
