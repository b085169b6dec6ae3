import { execFileSync } from 'node:child_process';
import { Option } from 'commander';
import { describe, expect, it } from 'vitest';
import { bashScript } from '../../../src/client/completion/bash.ts';
import { grammarOf } from '../../../src/client/completion/grammar.ts';
import { buildProgram } from '../../../src/client/program.ts';
import { builtPath } from '../../../src/worker/built.ts';

const belay = (...args: string[]) =>
  execFileSync(process.execPath, [builtPath('client/main.js'), ...args], { encoding: 'utf8' });
const SCRIPT = belay('completion', 'bash');

/** What bash offers at the end of the line. `compopt` works only under readline, so it tells what it was asked. */
function offers(line: string, script = SCRIPT): string[] {
  const words = ['belay', ...line.replaceAll('=', ' = ').replace(/= $/, '=').split(' ')];
  const press = `
    compopt() { echo "<$2>"; }
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    $(complete -p belay | cut -d' ' -f3) belay "\${COMP_WORDS[-1]#=}"
    printf '%s\\n' "\${COMPREPLY[@]}"`;
  const output = execFileSync('bash', ['-s', '--', ...words], { input: script + press, encoding: 'utf8' });
  return output.split('\n').filter(Boolean);
}

describe('completion in bash', () => {
  it.each([
    ['upg', ['upgrade']],
    ['--v', ['--version']],
    ['help upg', ['upgrade']],
    ['worker --log', ['--log-format']],
    ['status --log', []],
    ['worker --log-format ', ['text', 'json']],
    ['worker --log-format=', ['text', 'json']],
    ['worker --log-format=j', ['json']],
    ['plan -o m', ['markdown']],
    ['plan --kubeconfig ', ['<default>']],
    ['fetch --mirror ', ['<dirnames>']],
    ['plan --to ', []],
    ['diagnose ', ['<default>']],
    ['set -o json --output=text -w max-u', ['max-unavailable']],
    ['set max-unavailable ', []],
  ])('after "belay %s" offers %j', (line, expected) => {
    expect(offers(line)).toEqual(expected);
  });

  it('does without what the bash of macOS lacks', () => {
    const old = `enable -n mapfile compopt; ${SCRIPT}`;
    const press = (...words: string[]) =>
      execFileSync('bash', ['-s', '--', 'belay', ...words], {
        input: `${old} COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _belay belay "\${!#}"; echo "\${COMPREPLY[@]}"`,
        encoding: 'utf8',
      });
    expect([press('upg'), press('plan', '--kubeconfig', 'package-l')]).toEqual([
      'upgrade\n',
      'package-lock.json\n',
    ]);
  });

  it('knows a new command without being told', () => {
    const program = buildProgram(() => undefined);
    program.command('abseil').addOption(new Option('--rope <kind>').choices(['single', 'twin']));
    const script = bashScript(grammarOf(program));

    expect(offers('abs', script)).toEqual(['abseil']);
    expect(offers('abseil --rope t', script)).toEqual(['twin']);
  });
});

it.each([
  ['zsh', "'*--log-format=[the format of the log on standard error]:value:(text json)'"],
  ['fish', "complete -c belay -n '__belay_in worker' -l log-format -r -f -a 'text json'"],
])("the script for %s has a flag's choices", (shell, rule) => {
  expect(belay('completion', shell)).toContain(rule);
});
