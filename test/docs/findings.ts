import { TOPICS } from '../../src/domain/findings/index.ts';
import type { Entry, Topic } from '../../src/domain/findings/topic.ts';
import { code, paragraphs, table } from './markdown.ts';

export function findingParts(): Record<string, string> {
  return { findings: paragraphs(...TOPICS.map(sectionOf)) };
}

function sectionOf({ title, note, entries }: Topic): string {
  const rows = Object.entries(entries).map(rowOf);
  return paragraphs(`## ${title}`, note, table(['Id', 'Severity', '`--ignore`', 'When'], rows));
}

function rowOf([id, { severities, overridable, when }]: [string, Entry]): string[] {
  const ignore = overridable === undefined ? '' : overridable ? 'yes' : 'no';
  return [code(id), severities.join(', '), ignore, when];
}
