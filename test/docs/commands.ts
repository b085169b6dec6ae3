import { type Command, Help, type Option } from 'commander';

import { accessOptions } from '../../src/client/flags.ts';
import { buildProgram, wordsOf } from '../../src/client/program.ts';
import { capitalized, code, fromTerminal, paragraphs, table } from './markdown.ts';

const help = new Help();

export function commandParts(): Record<string, string> {
  const { commands } = buildProgram(() => undefined);
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].map((heading) => {
    const members = commands.filter((command) => command.helpGroup() === heading);
    return paragraphs(`## ${heading.replace(/:$/, '')}`, ...members.flatMap(withSubcommands).map(sectionOf));
  });
  return {
    commands: paragraphs(...groups),
    'connection-flags': table(['Flag', 'Meaning'], accessOptions.map(rowOf)),
  };
}

function withSubcommands(command: Command): Command[] {
  return [command, ...command.commands.flatMap(withSubcommands)];
}

function sectionOf(command: Command): string {
  const usage = `${wordsOf(command)}${command
    .usage()
    .replace('[options]', '')
    .replace(command.commands.length > 0 ? ' [command]' : '', '')}`;
  const ownOptions = command.options.filter((option) => !accessOptions.includes(option));
  const rows = [
    ...command.registeredArguments.map((operand) => [
      code(operand.name()),
      fromTerminal(help.argumentDescription(operand)),
    ]),
    ...ownOptions.map(rowOf),
  ];
  return paragraphs(
    `### ${code(usage)}`,
    `${fromTerminal(capitalized(command.description()))}.`,
    rows.length > 0 && table(['Argument', 'Meaning'], rows),
    ownOptions.length < command.options.length && 'It also takes the [connection flags](#connection-flags).',
  );
}

function rowOf(option: Option): string[] {
  return [code(option.flags), fromTerminal(help.optionDescription(option))];
}
