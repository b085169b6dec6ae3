import type { Flag, Grammar, Subcommand, Value } from './grammar.ts';

export function fishScript({ flags, commands }: Grammar): string {
  const first = '__belay_in ""';
  const rules = [
    ...flags.map((flag) => flagRule(first, flag)),
    ...commands.map(({ name, summary }) => rule(first, `-a ${quote(name)} -d ${quote(summary)}`)),
    ...commands.flatMap(commandRules),
  ];
  return `# Completion of belay for fish: belay completion fish > ~/.config/fish/completions/belay.fish
function __belay_in --argument-names command
    set -l words (commandline -opc)
    test "$words[2]" = "$command"
end

# Whether the cursor is on the operand at this position. The further arguments are the flags that take a value.
function __belay_on_operand --argument-names wanted
    set -l words (commandline -opc)
    set -e words[1..2]
    set -l position 0
    set -l flag
    for word in $words
        if test -n "$flag"
            set flag
        else if contains -- $word $argv[2..]
            set flag $word
        else if not string match -q -- '-*' $word
            set position (math $position + 1)
        end
    end
    test -z "$flag" -a $position = $wanted
end

complete -c belay -e
complete -c belay -f
${rules.join('\n')}
`;
}

function commandRules({ name, flags, operands }: Subcommand): string[] {
  const inCommand = `__belay_in ${name}`;
  const withValue = flags.flatMap(({ names, value }) => (value ? names : []));
  return [
    ...flags.map((flag) => flagRule(inCommand, flag)),
    ...operands.flatMap((value, position) => {
      const onOperand = ['__belay_on_operand', position, ...withValue].join(' ');
      return value.kind === 'text' ? [] : rule(`${inCommand}; and ${onOperand}`, offerOf(value));
    }),
  ];
}

function flagRule(condition: string, { names, summary, value }: Flag): string {
  const spellings = names.map((name) =>
    name.startsWith('--') ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`,
  );
  const takes = value ? ['-r', offerOf(value)] : [];
  return rule(condition, [...spellings, ...takes, '-d', quote(summary)].join(' '));
}

function offerOf(value: Value): string {
  if (value.kind === 'choice') return `-f -a ${quote(value.choices.join(' '))}`;
  return { file: '-F', folder: "-f -a '(__fish_complete_directories)'", text: '-f' }[value.kind];
}

function rule(condition: string, offer: string): string {
  return `complete -c belay -n ${quote(condition)} ${offer}`;
}

/** Unlike a POSIX shell, fish treats a backslash inside single quotes as an escape. */
function quote(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}
