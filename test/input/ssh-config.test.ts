import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { readSshArguments } from '../../src/config/ssh/arguments.ts';
import { Router } from '../../src/config/ssh/router.ts';
import { expand } from '../../src/config/ssh/tokens.ts';
import { matchesWildcards } from '../../src/domain/ssh/host-patterns.ts';
import { quote } from '../../src/drivers/ssh/quote.ts';
import { commented, damaged, isInstalled, refusalIfAny, saved, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const NAMES = ['w1', 'w2', 'W1', 'cp1.test'];
const PATTERNS = ['*', '*', 'w?', 'w*', 'W*', '*.test', '*.TEST', '*1*', 'w1', '!w2', '!*.test', 'w1,w2'];

function linesOf(dice: Dice): string[] {
  const line = (keyword: string, value: string) =>
    dice.pick(['', '  ', '\t']) +
    dice.pick([keyword, keyword.toLowerCase(), keyword.toUpperCase()]) +
    dice.pick([' ', '\t', '=', ' = ']) +
    value +
    dice.pick(['', '', ' # a note']);
  const quoted = (value: string) => dice.pick([value, `"${value}"`, `'${value}'`]);
  const patterns = () => dice.list(1, 3, () => dice.pick(PATTERNS));
  const criterion = () =>
    dice.pick(['', '', '!']) +
    dice.pick([
      `host ${patterns()}`,
      `originalhost ${patterns()}`,
      `user ${dice.pick(['o*', 'O*', '!ops,*'])}`,
    ]);
  const kinds = [
    () => line('Host', patterns().map(quoted).join(' ')),
    () => line('Match', dice.list(1, 2, criterion).join(' ')),
    () => line('HostName', quoted(dice.pick(['%h.test', 'w2', 'Gate.Test']))),
    () => line('Port', quoted(`${dice.int(1, 65_535)}`)),
    () => line('HostKeyAlias', quoted(dice.pick(['a', 'b']))),
    () => line('ServerAliveInterval', '5'),
  ];
  return [`User ${dice.pick(['ops', 'admin'])}`, ...dice.list(1, 12, () => dice.pick(kinds)())];
}

function loginByBelay(sshConfig: string, name: string) {
  const { address, port, user, hostKeyAlias } = new Router({ sshConfig }).routeTo({ name, address: name });
  return { address: address.toLowerCase(), port, user, hostKeyAlias };
}

/** `ssh -G` prints its settings and connects to nothing. Undefined if it refuses the file. */
function loginBySsh(config: string, name: string) {
  const { status, stdout } = spawnSync('ssh', ['-G', '-F', config, name], { encoding: 'utf8' });
  if (status !== 0) return undefined;
  const value = (key: string) => new RegExp(`^${key} (.*)`, 'm').exec(stdout)?.[1];
  return {
    address: value('hostname'),
    port: Number(value('port')),
    user: value('user'),
    hostKeyAlias: value('hostkeyalias'),
  };
}

describe.runIf(isInstalled('ssh'))('belay and OpenSSH', () => {
  it('find the same login in an ssh_config', async () => {
    const write = scratch();
    await forAll(
      45,
      (dice) => ({ text: commented(dice, linesOf(dice)), name: dice.pick(NAMES) }),
      ({ text, name }, dice) => {
        const theirs = loginBySsh(write('plain', text), name);
        expect(loginByBelay(write('saved', saved(dice, text)), name)).toEqual(theirs);
      },
    );
  });

  it('read quotes, backslashes and comments in a value alike', async () => {
    const write = scratch();
    await forAll(
      30,
      (dice) => `User a${dice.text([...`a$#'"\\`, '\\ ', '" #"', "'\\''"], 1, 5)}z${dice.pick(['', ' #"'])}`,
      async (line) => {
        const path = write('config', line);
        const theirs = loginBySsh(path, 'w1');
        if (theirs) expect(loginByBelay(path, 'w1')).toEqual(theirs);
        else expect(await refusalIfAny(() => loginByBelay(path, 'w1'))).toContain(path);
      },
    );
  });
});

describe('an ssh_config', () => {
  it('is read or refused by its name once it is damaged', async () => {
    const write = scratch();
    const more = ['ProxyJump me@[2001:db8::1]:22,gate', 'IdentityFile ~/%r', 'ProxyCommand relay %h hunter2'];
    await forAll(
      150,
      (dice) => damaged(dice, dice.shuffled([...linesOf(dice), dice.pick(more)]).join('\n')),
      async (text) => {
        const path = write('config', text);
        expect((await refusalIfAny(() => loginByBelay(path, 'w1'))) ?? path).toContain(path);
      },
    );
  });

  it('has wildcards that match as a regular expression would', () =>
    forAll(
      1000,
      (dice) => [dice.text('ab.**?', 0, 6), dice.text('aab.*', 0, 6)],
      ([pattern, text]) => {
        const source = pattern.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*');
        expect(matchesWildcards(pattern, text)).toBe(new RegExp(`^${source}$`).test(text));
      },
    ));

  it('has tokens that are expanded once', () => {
    const pieces = { '%h': '%p', '%p': '$&', '%%': '%', h: 'h', p: 'p' };
    return forAll(
      100,
      (dice) => dice.list(0, 8, () => dice.pick(Object.keys(pieces))),
      (given) =>
        expect(expand(given.join(''), { h: '%p', p: '$&' }, '')).toBe(
          given.map((each) => pieces[each]).join(''),
        ),
    );
  });
});

describe("ssh's arguments", () => {
  it('give their options in order, in any spelling', () => {
    const letters = { user: 'l', port: 'p', identityfile: 'i', proxyjump: 'J' };
    return forAll(
      200,
      (dice) => dice.list(0, 5, () => [dice.pick(Object.keys(letters)), `a${dice.text('a $#-=', 0, 5)}`]),
      (options, dice) => {
        const words = options.flatMap(([keyword, value]) => [
          ...dice.pick([[], ['-qC'], ['-o', 'BatchMode=yes'], ['-c', '-l']]),
          ...dice.pick([
            [`-${letters[keyword]}`, value],
            [`-q${letters[keyword]}${value}`],
            ['-o', `${keyword}="${value}"`],
            [`-o${keyword.toUpperCase()} '${value}'`],
          ]),
        ]);
        const read = readSshArguments(quote(words), 'here').options;
        expect(read.map(({ keyword, values }) => [keyword, ...values])).toEqual(options);
      },
    );
  });
});
