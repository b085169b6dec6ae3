import type { Command } from 'commander';
import { split } from 'shlex';

export interface Pasted {
  /** Where the line changes folder first. */
  folder?: string;
  words: string[];
}

const WORD = /(?:'[^']*'|\\.|[^\s'])+/g;

/**
 * The commands in a text, cut out of their sentences as a reader would: each with the operands that it requires,
 * then any that is one of these ids, and its flags.
 */
export function commandsIn(text: string, program: Command, ids: string[]): Pasted[] {
  return [...text.matchAll(/(?:cd ((?:'[^']*'|\\.|[^\s'])+) && )?\bbelay ([a-z-]+)/g)].flatMap((match) => {
    const [whole, folder, name] = match;
    const top = program.commands.find((each) => each.name() === name);
    if (!top) return [];
    const [line = ''] = text.slice(match.index + whole.length).split('\n');
    const rest = /^\S/.test(line) ? [] : (line.match(WORD) ?? []);

    const command = top.commands.find((each) => each.name() === rest[0]?.replace(/\W+$/, '')) ?? top;
    const words = command === top ? [name] : [name, command.name()];
    let wanted =
      name === 'rollback' ? 1 : command.registeredArguments.filter(({ required }) => required).length;
    for (const raw of rest.slice(words.length - 1)) {
      const word = raw.replace(/[;,.):]+$/, '');
      const option = command.options.find(({ long, short }) => word === long || word === short);
      if (wanted === 0 && !word.startsWith('-') && !ids.includes(word)) break;
      wanted = option?.required ? 1 : Math.max(0, wanted - 1);
      words.push(...split(word));
      if (word !== raw) break;
    }
    return [{ folder: folder && split(folder)[0], words }];
  });
}
