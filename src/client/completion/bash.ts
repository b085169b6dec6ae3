import { quote } from 'shlex';
import type { Flag, Grammar, Subcommand, Value } from './grammar.ts';

/** The script works without the bash-completion package, and on the bash 3.2 of macOS. */
export function bashScript({ flags, commands }: Grammar): string {
  const commandNames = commands.map(({ name }) => name);
  return `# Completion of belay for bash. In ~/.bashrc: eval "$(belay completion bash)"
_belay() {
  local current=$2 command= flags= flags_with_value= flag= position=0 words= word
  ((COMP_CWORD > 1)) && command=\${COMP_WORDS[1]}
  case $command in
    '') flags=${list(namesOf(flags))} ;;
${commands.map(flagsCase).join('\n')}
  esac

  for word in "\${COMP_WORDS[@]:2:COMP_CWORD > 2 ? COMP_CWORD - 2 : 0}"; do
    # bash cuts words at these signs, so what follows one is no operand.
    if [[ $word == [=:@] ]]; then flag=\${flag:-none}
    elif [[ $flag ]]; then flag=
    elif [[ " $flags_with_value " == *" $word "* ]]; then flag=$word
    elif [[ $word != -* ]]; then position=$((position + 1))
    fi
  done

  if [[ ! $flag && $current == -* ]]; then
    words=$flags
  else
    case "$command \${flag:-$position}" in
      ' 0') words=${list(commandNames)} ;;
${commands.flatMap(valueCases).join('\n')}
    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -F _belay belay
`;
}

function flagsCase({ name, flags }: Subcommand): string {
  const withValue = flags.filter(({ value }) => value);
  return `    ${quote(name)}) flags=${list(namesOf(flags))} flags_with_value=${list(namesOf(withValue))} ;;`;
}

function valueCases({ name, flags, operands }: Subcommand): string[] {
  const caseOf = (places: (string | number)[], value: Value | undefined): string[] => {
    const action = value && actionFor(value);
    const patterns = places.map((place) => quote(`${name} ${place}`));
    return action ? [`      ${patterns.join(' | ')}) ${action} ;;`] : [];
  };
  return [
    ...flags.flatMap(({ names, value }) => caseOf(names, value)),
    ...operands.flatMap((value, position) => caseOf([position], value)),
  ];
}

/** Paths are left to readline, which quotes them. bash 3.2 has no `compopt`, so it falls back to `compgen`. */
function actionFor(value: Value): string | undefined {
  if (value.kind === 'choice') return `words=${list(value.choices)}`;
  const paths = (option: string, action: string): string =>
    `compopt -o ${option} 2>/dev/null || { local IFS=$'\\n'; COMPREPLY=($(compgen -A ${action} -- "$current")); return; }`;
  return { file: paths('default', 'file'), folder: paths('dirnames', 'directory'), text: undefined }[
    value.kind
  ];
}

function namesOf(flags: Flag[]): string[] {
  return flags.flatMap(({ names }) => names);
}

function list(words: string[]): string {
  return quote(words.join(' '));
}
