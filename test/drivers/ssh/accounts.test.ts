import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { failureOf, runnerOf, TestNode } from './test-node.ts';

const PASSWORD = `it's "$ecret" \\ ü`;

/** An account whose sudo asks as the real one does under -S, and notes each answer. */
async function startWithSudo(): Promise<{ node: TestNode; answers: () => string[] }> {
  const node = await TestNode.start();
  node.write('password', PASSWORD);
  node.install('id', 'echo 1000');
  node.install(
    'sudo',
    `[ "$1" = -S ] || { echo 'sudo: a password is required' >&2; exit 1; }
     prompt=$3; shift 3
     while printf "$prompt" >&2 && IFS= read -r answer; do
       printf '%s\\n' "$answer" >>answers
       [ "$answer" != "$(cat password)" ] || exec "$@"
       [ ! -e one-try ] || exit 1
       echo 'Sorry, try again.' >&2
     done
     exit 1`,
  );
  const path = join(node.folder, 'answers');
  return {
    node,
    answers: () => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []),
  };
}

describe('a sudo password', () => {
  it('reaches sudo, and neither the program nor a command line', async () => {
    const { node, answers } = await startWithSudo();
    node.profile = 'set -x';
    const result = await node.runner({ sudoPassword: PASSWORD })(['cat'], { stdin: 'input\n' });
    expect(result).toEqual({ exitCode: 0, stdout: 'input\n', stderr: '' });
    expect(new Set(answers())).toEqual(new Set([PASSWORD]));
    expect(node.commands.join()).not.toContain('ecret');
  });

  it('is not sent where sudo does not ask', async () => {
    const { node } = await startWithSudo();
    node.install('sudo', 'shift 3; exec "$@"');
    const result = await node.runner({ sudoPassword: PASSWORD })(['cat'], { stdin: 'input\n' });
    expect(result.stdout).toBe('input\n');
  });

  it.each(['three-tries', 'one-try'])('that is wrong is tried once, on one node (%s)', async (policy) => {
    const { node, answers } = await startWithSudo();
    const open = await TestNode.start(node.hostKeys);
    open.install('id', 'echo 1000');
    open.install('sudo', 'shift 3; exec "$@"');
    node.write('known_hosts', node.entry(node.hostKeys[0]!) + open.entry(node.hostKeys[0]!));
    node.write(policy, '');
    const pool = node.pool({ sudoPassword: 'hunter2' }, { rememberRefusalMs: 0 });
    // A node that does not ask proves nothing about the password.
    await runnerOf(pool, open.route())(['cat']);
    const runs = ['w1', 'w2', 'w3', 'w1'].map((name) => runnerOf(pool, node.route({ name })));
    const errors = await Promise.all(runs.map((run) => failureOf(run(['cat'], { stdin: 'input\n' }))));
    errors.push(await failureOf(runs[0]!(['cat'])));

    expect(new Set(errors.map(({ kind, details }) => `${kind} ${details.id}`))).toEqual(
      new Set(['denied sudo-password-wrong']),
    );
    expect(answers()).toEqual(['hunter2']);
  });

  it('that is missing is asked for by its flags', async () => {
    const { node } = await startWithSudo();
    expect((await failureOf(node.runner()(['cat']))).details.remedy).toContain('--sudo-password-env');
  });
});

describe('a login shell', () => {
  const words = [
    '',
    'a b',
    "it's",
    '"',
    '\\',
    '\\n',
    'a\\\\c',
    '!!',
    '!$',
    '$HOME',
    '`id`',
    '*',
    '~',
    '{a,b}',
    '%s',
    '#',
    ';',
  ];
  const installed = ['sh', 'bash', 'zsh', 'fish', 'tcsh'].filter((shell) => existsSync(`/usr/bin/${shell}`));

  it.each(installed)('%s passes every word on as it is', async (shell) => {
    const node = await TestNode.start();
    node.loginShell = `/usr/bin/${shell}`;
    node.profile = 'echo Welcome';
    const run = node.runner();
    for (const argv of [words, [...words, 'two\nlines', '\n', 'ends\n\n']]) {
      const { stdout } = await run(['node', '-p', 'JSON.stringify(process.argv.slice(1))', '--', ...argv]);
      expect(JSON.parse(stdout)).toEqual(argv);
    }
  });
});
