import type { Command } from 'commander';
import { bashScript } from '../completion/bash.ts';
import { fishScript } from '../completion/fish.ts';
import { grammarOf } from '../completion/grammar.ts';
import { zshScript } from '../completion/zsh.ts';
import { EXIT } from '../exit.ts';

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function run(shell: keyof typeof SCRIPTS, _flags: unknown, command: Command): Promise<number> {
  process.stdout.write(SCRIPTS[shell](grammarOf(command.parent ?? command)));
  return Promise.resolve(EXIT.done);
}
