// Proves that no call can meet "command not found" for one of belay's functions. Running the shell cannot prove that:
// most paths need a real node, and inside an `if` status 127 reads as a plain no.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { SHELL_FUNCTIONS } from '../../../src/drivers/host/functions.ts';
import { BASE_UNIT, programFor, UNITS } from '../../../src/drivers/host/program.ts';
import { readUnit, type Scope } from './shell-syntax.ts';

const wordsIn = (text: string) => text.trim().split(/\s+/);

/** The shell's own commands and the node's programs. Any other command must be a function. */
const COMMANDS = wordsIn(`
  : [ break cd command continue echo eval exec exit export kill local printf read return set shift trap true umask
  unset wait
  awk base64 basename cat chmod chown cmp cp cut date df dirname du env find grep head ln ls md5sum mkdir mktemp mv
  readlink rm rmdir sed seq sh sha256sum sleep sort stat sync tail tar timeout touch tr uname uniq wc xargs
  chcon curl flock getconf ip journalctl mkfifo mount nsenter openssl pidof restorecon selinuxenabled setpriv setsid systemctl systemd-run unshare
  /usr/lib/apt/apt-helper apt-mark cpio dpkg dpkg-deb dpkg-query rpm rpm2archive rpm2cpio rpmkeys
  docker kubectl`);

/** The variables that no unit declares: those that remote.ts or a job sets, the shell's own, and the environment's. */
const OUTER_VARIABLES = wordsIn(`
  INPUT PROGRAM IN_JOB
  _ IFS PWD
  http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY
  APT_LISTBUGS_FRONTEND APT_LISTCHANGES_FRONTEND UCF_FORCE_CONFFOLD
  DEBIAN_FRONTEND ENTRY ETCDCTL_API GOMEMLIMIT NAMED NEEDRESTART_SUSPEND RES_OPTIONS TZ ZYPP_LOCKFILE_ROOT ZYPP_LOGFILE`);

/**
 * The functions that run a command which they do not write out. Each runs a program's path, or a function whose whole
 * name another function or TypeScript has written out. None may run a name that it reads from the node.
 */
const RUN_GIVEN_COMMANDS = wordsIn(`
  apt_here build_once by_format by_manager by_runtime containerd_trial dnf_here dnf_versionlock docker_units holds_within in_scratch
  install_packages intended_manifests
  keep_open_files keeping_config logged make_requests or_unknown seed_member show_file with_etcd_client
  with_kubernetes_packages with_longer_retry with_renewed_keyrings with_runtime_packages yes_if yes_or_no`);
const USE_EVAL = ['enter_root', 'hold_name', 'run_batch', 'setsid_lock', 'systemd_run_lock'];

const units = [...UNITS].map(([path, unit]) => ({ path, needs: unit.needs, ...readUnit(unit.text) }));
const functions = units.flatMap((unit) => unit.functions);
const scopes = [...units.map(({ top }) => top), ...functions];
const functionNames = units.flatMap(({ path, functions }) =>
  functions.map(({ name }) => [name, path] as const),
);
const variableNames = units.flatMap(({ path, top }) => [...top.writes].map((name) => [name, path] as const));
const unitOfFunction = new Map(functionNames);
const unitOfVariable = new Map(variableNames);

/** Any plain word that is a function's name counts as a call of it. */
const callsOf = (scope: Scope) =>
  [...scope.commands, ...scope.words].filter((word) => unitOfFunction.has(word));
const variablesOf = (scope: Scope) =>
  [...new Set([...scope.reads, ...scope.writes])].filter((name) => !OUTER_VARIABLES.includes(name));
const isShared = (name: string) => /^[A-Z]/.test(name);
const found = (where: Scope[], find: (scope: Scope) => string[]) =>
  where.flatMap((scope) => find(scope).map((what) => `${scope.name}: ${what}`));

describe('the units of shell', () => {
  it('parse, and program.ts finds the functions that the parser does', () => {
    expect(found(scopes, ({ errors }) => errors)).toEqual([]);
    expect([...UNITS].flatMap(([path, unit]) => unit.functions.map((name) => [name, path]))).toEqual(
      functionNames,
    );
  });

  it('need exactly the units whose functions and variables they use', () => {
    const used = units.map(({ path, top, functions }) => {
      const paths = [top, ...functions].flatMap((scope) => [
        ...callsOf(scope).map((name) => unitOfFunction.get(name)),
        ...variablesOf(scope).flatMap((name) => unitOfVariable.get(name) ?? []),
      ]);
      return [path, [...new Set(paths)].filter((other) => other !== path && other !== BASE_UNIT).sort()];
    });
    expect(Object.fromEntries(units.map(({ path, needs }) => [path, needs]))).toEqual(
      Object.fromEntries(used),
    );
  });

  it('form no cycle', () => {
    expect(UNITS.get(BASE_UNIT).needs).toEqual([]);
    const checked = new Set<string>();
    const walk = (path: string, from: string[]) => {
      expect(from, `a cycle leads back to ${path}`).not.toContain(path);
      if (!checked.has(path)) UNITS.get(path).needs.forEach((need) => walk(need, [...from, path]));
      checked.add(path);
    };
    for (const { path } of units) walk(path, []);
  });

  it('define no name twice', () => {
    const names = [...functionNames, ...variableNames]
      .map(([name]) => name)
      .concat(COMMANDS, OUTER_VARIABLES);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });
});

describe('a function', () => {
  it('runs only functions and known commands', () => {
    const isKnown = (name: string) => unitOfFunction.has(name) || COMMANDS.includes(name);
    expect(found(scopes, ({ commands }) => [...commands].filter((name) => !isKnown(name)))).toEqual([]);
  });

  it("passes on no word that looks like a function's name and is none", () => {
    const isStray = (word: string) =>
      /^[a-z\d]+_/.test(word) && !unitOfFunction.has(word) && !OUTER_VARIABLES.includes(word);
    expect(found(scopes, ({ words }) => [...words].filter(isStray))).toEqual([]);
  });

  it('computes no name', () => {
    const namesOf = (test: (scope: Scope) => boolean) =>
      scopes
        .filter(test)
        .map(({ name }) => name)
        .sort();
    expect(found(scopes, ({ computedNames }) => [...computedNames])).toEqual([]);
    expect(namesOf(({ computedCommands }) => computedCommands.size > 0)).toEqual(RUN_GIVEN_COMMANDS);
    expect(namesOf(({ commands }) => commands.has('eval'))).toEqual(USE_EVAL);
  });

  it('is reached from one that TypeScript calls', () => {
    const reached = new Set<string>([...SHELL_FUNCTIONS, ...units.flatMap(({ top }) => callsOf(top))]);
    for (const name of reached) {
      for (const called of functions.filter((each) => each.name === name).flatMap(callsOf))
        reached.add(called);
    }
    expect([...reached].sort()).toEqual([...unitOfFunction.keys()].sort());
  });

  it('is listed for TypeScript only if TypeScript names it', () => {
    const source = readdirSync('src/drivers', { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts') && file !== 'host/functions.ts')
      .map((file) => readFileSync(`src/drivers/${file}`, 'utf8'))
      .join();
    expect(SHELL_FUNCTIONS.filter((name) => !source.includes(`'${name}'`))).toEqual([]);
  });
});

describe('a variable', () => {
  it('in upper case is declared by a unit, and read', () => {
    const isUndeclared = (name: string) => isShared(name) && !unitOfVariable.has(name);
    expect(found(scopes, (scope) => variablesOf(scope).filter(isUndeclared))).toEqual([]);
    const isRead = (name: string) => name === 'LC_ALL' || scopes.some(({ reads }) => reads.has(name));
    expect([...unitOfVariable.keys()].filter((name) => !isShared(name) || !isRead(name))).toEqual([]);
  });

  it('in lower case is set by the function that uses it, and is local unless that is a subshell', () => {
    const wrongIn = (scope: Scope) =>
      [...new Set([...variablesOf(scope).filter((name) => !isShared(name)), ...scope.locals])].filter(
        (name) => isShared(name) || !scope.writes.has(name) || !(scope.isSubshell || scope.locals.has(name)),
      );
    expect(found(scopes, wrongIn)).toEqual([]);
  });
});

describe('a call', () => {
  const sentFor = (...words: string[]) => {
    const program = programFor(words);
    return [...UNITS]
      .filter(([, { text }]) => program.includes(text))
      .sort(([, one], [, other]) => program.indexOf(one.text) - program.indexOf(other.text))
      .map(([path]) => path);
  };

  it("sends its function's unit after those that it needs, and no other", () => {
    expect(sentFor('inspect_slowness')).toEqual([BASE_UNIT, 'host/shell/look.sh']);
    expect(sentFor('read_file', '/a')).toEqual([BASE_UNIT, 'host/shell/look.sh', 'host/shell/output.sh']);
  });

  it('also sends the unit of a function among its arguments', () => {
    expect(sentFor('job', 'up', '1', 'hook', '60', 'run_hook')).toEqual([
      ...sentFor('job'),
      'host/machine/hooks.sh',
    ]);
  });
});
