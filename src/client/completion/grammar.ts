// The commands, flags and operands to complete, read from the commander program.
import type { Argument, Command, Option } from 'commander';

export type Value =
  { kind: 'choice'; choices: string[] } | { kind: 'file' } | { kind: 'folder' } | { kind: 'text' };

export interface Flag {
  /** Including the leading dashes. */
  names: string[];
  summary: string;
  /** Absent for a switch. */
  value?: Value;
}

export interface Subcommand {
  name: string;
  summary: string;
  flags: Flag[];
  operands: Value[];
}

export interface Grammar {
  /** The flags that come before any command. */
  flags: Flag[];
  commands: Subcommand[];
}

export function grammarOf(program: Command): Grammar {
  const help = program.createHelp();
  const commands = help.visibleCommands(program);
  const operandOf = (operand: Argument): Value =>
    operand.name() === 'command'
      ? { kind: 'choice', choices: program.commands.map((command) => command.name()) }
      : valueOf(operand.name(), operand.argChoices);
  return {
    flags: help.visibleOptions(program).map(flagOf),
    commands: commands.map((command) => ({
      name: command.name(),
      summary: command.description(),
      flags: [
        ...new Map(
          [command, ...command.commands]
            .flatMap((each) => help.visibleOptions(each))
            .map((option) => [option.long, option]),
        ).values(),
      ].map(flagOf),
      operands:
        command.commands.length > 0
          ? [{ kind: 'choice', choices: command.commands.map((each) => each.name()) }]
          : command.registeredArguments.map(operandOf),
    })),
  };
}

function flagOf({ short, long, flags, description, argChoices }: Option): Flag {
  const placeholder = /[<[].*/.exec(flags)?.[0];
  return {
    names: [short, long].filter((name) => name !== undefined),
    summary: description,
    value: placeholder === undefined ? undefined : valueOf(placeholder, argChoices),
  };
}

/** The placeholder that the help shows, such as `<file|none>`, tells whether a path is wanted. */
function valueOf(placeholder: string, choices: string[] | undefined): Value {
  if (choices) return { kind: 'choice', choices };
  if (/\b(file|path|program)\b/.test(placeholder)) return { kind: 'file' };
  return { kind: /\b(dir|folder)\b/.test(placeholder) ? 'folder' : 'text' };
}
