import { quote } from 'shlex';
import type { Flag, Grammar, Subcommand, Value } from './grammar.ts';

/** The script works both when sourced and as the file `_belay` on the fpath. */
export function zshScript({ flags, commands }: Grammar): string {
  return `#compdef belay
# Completion of belay for zsh. In ~/.zshrc, after compinit: source <(belay completion zsh)
_belay() {
  if ((CURRENT == 2)); then
    local -a commands=(
${commands.map(({ name, summary }) => `      ${quote(`${name}:${summary}`)}`).join('\n')}
    )
    ${argumentsCall([...flags.flatMap(flagSpecs), '1:command:{_describe command commands}'], '      ')}
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
${commands.map(commandCase).join('\n')}
  esac
}

if [[ $funcstack[1] == _belay ]]; then _belay "$@"; else compdef _belay belay; fi
`;
}

function commandCase({ name, flags, operands }: Subcommand): string {
  const specs = [...flags.flatMap(flagSpecs), ...operands.map((value) => `:${valueSpec(value)}`)];
  return `    ${quote(name)})\n      ${argumentsCall(specs, '        ')}\n      ;;`;
}

function argumentsCall(specs: string[], indent: string): string {
  return ['_arguments -S :', ...specs.map(quote)].join(` \\\n${indent}`);
}

/** Every flag is marked repeatable (`*`), since the grammar does not say which flags are. */
function flagSpecs({ names, summary, value }: Flag): string[] {
  const explanation = `[${summary.replace(/[\\[\]:]/g, '\\$&')}]`;
  return names.map((name) =>
    value
      ? `*${name}${name.startsWith('--') ? '=' : '+'}${explanation}:${valueSpec(value)}`
      : `*${name}${explanation}`,
  );
}

function valueSpec(value: Value): string {
  if (value.kind === 'choice') return `value:(${value.choices.join(' ')})`;
  return { file: 'file:_files', folder: 'folder:_files -/', text: 'value: ' }[value.kind];
}
