/** Works out, as systemd would, the command line that a unit's files give its next start. */
import { posix } from 'node:path';
import { flagsIn, type Flag } from '../../../domain/facts/flags-and-config.ts';
import type { NamedFile } from '../../../domain/facts/host-conditions.ts';
import { matchesWildcards } from '../../../domain/ssh/host-patterns.ts';

interface File {
  path: string;
  content: string;
}

interface Sourced {
  text: string;
  source: string;
}

interface UnitStart {
  flags: Flag[];
  /** The required `EnvironmentFile`s that do not exist. The unit does not start without them. */
  missing: NamedFile[];
}

/** `units` has the main file first, and then the drop-ins of each folder, the overriding folders first. */
export function startOf(units: File[], variableFiles: File[]): UnitStart {
  const [main, ...dropIns] = units;
  const byName = new Map(dropIns.toReversed().map((file) => [posix.basename(file.path), file]));
  const ordered = [
    ...(main ? [main] : []),
    ...[...byName.keys()].sort().flatMap((name) => byName.get(name) ?? []),
  ];

  const variables = new Map<string, Sourced>();
  const missing: NamedFile[] = [];
  for (const { text, source } of directives(ordered, 'Environment')) {
    for (const [name = '', ...value] of wordsIn(text).map((word) => word.split('=')))
      variables.set(name, { text: value.join('='), source });
  }
  for (const { text, source } of directives(ordered, 'EnvironmentFile')) {
    const files = variableFiles.filter(({ path }) => matchesGlob(text.replace(/^-/, ''), path));
    if (files.length === 0 && /^\/[^%]+$/.test(text)) missing.push({ path: text, namedBy: source });
    for (const { path, content } of files) {
      for (const [name, value] of assignmentsIn(content)) variables.set(name, { text: value, source: path });
    }
  }

  const { text = '', source = '' } = directives(ordered, 'ExecStart').at(-1) ?? {};
  const words = wordsIn(text).flatMap((word): Sourced[] => {
    const name = /^\$(\w+)$/.exec(word)?.[1];
    if (name === undefined)
      return [
        {
          text: word.replace(/\$\{(\w+)\}/g, (_, inner: string) => variables.get(inner)?.text ?? ''),
          source,
        },
      ];
    const variable = variables.get(name);
    return variable ? wordsIn(variable.text).map((each) => ({ text: each, source: variable.source })) : [];
  });
  const sources = new Map(words.map((word) => [word.text, word.source]));
  const flags = flagsIn(words.map((word) => word.text)).map((flag) => ({
    ...flag,
    source: sources.get(flag.words[0] ?? ''),
  }));
  return { flags, missing };
}

/** A wildcard does not match a slash. */
function matchesGlob(pattern: string, path: string): boolean {
  return pattern.split('/').length === path.split('/').length && matchesWildcards(pattern, path);
}

/** The values of one directive across these files. As in systemd, an empty value clears the earlier ones. */
function directives(files: File[], key: string): Sourced[] {
  const all = files.flatMap(({ path, content }) => {
    const lines = content.replace(/^[ \t]*[#;].*\n?/gm, '').replaceAll('\\\n', ' ');
    const settings = lines.matchAll(new RegExp(`^[ \\t]*${key}[ \\t]*=(.*)$`, 'gm'));
    return [...settings].map(([, text = '']) => ({ text: text.trim(), source: path }));
  });
  return all.slice(all.findLastIndex(({ text }) => text === '') + 1);
}

/** Splits a value into words. Unlike a shell, systemd also treats a backslash in single quotes as an escape. */
function wordsIn(text: string): string[] {
  const words = text.match(/(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|[^\s"'\\])+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|\\(.)/gs,
      (_, double?: string, single?: string, escaped?: string) =>
        escaped ?? (double ?? single ?? '').replace(/\\(["'\\$`])/g, '$1'),
    ),
  );
}

function assignmentsIn(content: string): [name: string, value: string][] {
  const assignment =
    /^[ \t]*(\w+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')?((?:[ \t]*(?:[^\\\s]|\\.))*)/gms;
  return [...content.matchAll(assignment)].map(([, name = '', double = '', single = '', bare = '']) => [
    name,
    double.replace(/\\(?:\n|(["\\$`]))/g, '$1') + single + bare.replace(/\\(?:\n|(.))/g, '$1'),
  ]);
}
