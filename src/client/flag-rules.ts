/** Rules for the flags and operands of every command, so that none is dropped or misread. */
import { type Command, Option } from 'commander';

/** A flag that may be repeated. Its values are collected in order. */
export class ListOption extends Option {
  constructor(flags: string, description: string, itemsIn = (text: string): string[] => [text]) {
    super(flags, description);
    this.argParser((text, earlier: string[] | undefined) => [
      ...(earlier === this.defaultValue ? [] : (earlier ?? [])),
      ...itemsIn(text),
    ]);
  }
}

/** By default, commander keeps the last of two values, and accepts an empty string or the next flag as a value. */
export function enforceFlagRules(command: Command): void {
  const refuse = (cause: string): never => command.error(`error: ${cause}`);
  const names = new Set(['-h', '--help', ...command.options.flatMap(({ short, long }) => [short, long])]);

  for (const option of command.options.filter(({ required }) => required)) {
    const flag = `--${option.name()}`;
    let first: string | undefined;
    command.on(`option:${option.name()}`, (text: string) => {
      const [start = ''] = text.split('=');
      if (text.trim() === '') refuse(`${flag} is empty. Give it a value, or leave it out.`);
      if (names.has(start)) refuse(`${flag} has no value: ${start} follows it.`);
      first ??= text;
      if (text !== first && !(option instanceof ListOption)) {
        refuse(`${flag} is given twice, with different values. Give it once.`);
      }
    });
  }

  // The subcommand would not see them, and might act on another cluster.
  command.hook('preSubcommand', (_, subcommand) => {
    const early = command.options.find(
      (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
    );
    if (early) refuse(`--${early.name()} must come after ${subcommand.name()}.`);
  });

  command.hook('preAction', () => {
    const empty = command.registeredArguments.find((_, index) => command.args[index]?.trim() === '');
    if (empty) refuse(`the ${empty.name()} is empty.`);
  });
}
