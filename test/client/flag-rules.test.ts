import { describe, expect, it } from 'vitest';
import { buildProgram } from '../../src/client/program.ts';

const LISTS = ['inventory', 'limit', 'ignore', 'window', 'via', 'arch'];
const VALUES = { arch: ['arm64', 's390x'], from: ['1.31', '1.32'] };

/** What the command would be run with, or else the complaint. No command runs. */
function parsed(...words: string[]) {
  const program = buildProgram(() => undefined);
  let result;
  for (const command of program.commands) {
    command.configureOutput({ writeErr: () => undefined }).action(() => void (result = command.opts()));
  }
  try {
    program.parse(words, { from: 'user' });
    return result;
  } catch (error) {
    return error.message;
  }
}

const { commands } = buildProgram(() => undefined);
const operandsOf = (command) =>
  command.registeredArguments.map(({ argChoices }) => argChoices?.[0] ?? '2') as string[];

describe.each(commands.map((command) => [command.name(), command] as const))('belay %s', (name, command) => {
  const operands = operandsOf(command);
  const run = (...flags: string[]) => parsed(name, ...operands, ...flags);

  for (const option of command.options.filter(({ required }) => required)) {
    const flag = `--${option.name()}`;
    const key = option.attributeName();
    const [one, other] = option.argChoices ?? VALUES[key] ?? ['2', '3'];

    it(`keeps both of two ${flag}, or refuses them`, () => {
      const result = run(flag, one, option.short ?? flag, other);
      if (LISTS.includes(key)) return expect(result[key]).toEqual([one, other]);
      expect(result).toContain(`${flag} is given twice`);
      expect(run(flag, one, flag, one)).toEqual(run(flag, one));
    });

    it(`refuses ${flag} with no value`, () => {
      for (const words of [[flag, ''], [`${flag}=`], [flag, ' '], [flag, '--help']]) {
        expect(run(...words)).toEqual(expect.stringContaining(flag));
      }
    });
  }

  it('refuses an empty operand, and one too many', () => {
    const needed = name === 'inventory' ? ['-i', 'hosts'] : [];
    if (!command.registeredArguments.at(-1)?.variadic)
      expect(run(...needed, 'more')).toContain('too many arguments');
    for (const at of operands.keys()) {
      expect(parsed(name, ...operands.with(at, ''))).toMatch(/is empty|is invalid/);
    }
  });
});

it("does not take the next flag for the value that a script's variable left out", () => {
  expect(parsed('restore', '--context', '--dry-run')).toContain(
    '--context has no value: --dry-run follows it',
  );
  expect(parsed('upgrade', '--image-command', '--limit=w1')).toContain('--image-command has no value');
});

it('adds up lists that are joined by commas, and drops only the default', () => {
  expect(parsed('fetch', '--via', '1.31.1,1.32.2', '--via', '1.33.3')).toMatchObject({
    via: ['1.31.1', '1.32.2', '1.33.3'],
    arch: ['amd64'],
  });
});

it('refuses with --plan every flag that the saved plan would override', () => {
  const upgrade = commands.find((command) => command.name() === 'upgrade');
  const taken = upgrade?.options
    .filter((option) => option.helpGroupHeading !== 'Reaching the cluster:')
    .filter(({ long, required, argChoices }) => {
      const words = required ? [long, argChoices?.[0] ?? 'p'] : [long];
      return typeof parsed('upgrade', '--plan', 'p', ...words) !== 'string';
    });
  expect(taken?.map(({ long }) => long)).toEqual(
    ['rke', 'take-over', 'no-rehearsal', 'plan', 'yes', 'detach', 'reason', 'output'].map(
      (name) => `--${name}`,
    ),
  );
});
