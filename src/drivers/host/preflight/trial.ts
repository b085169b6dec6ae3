/** Has a new program check a node's settings itself, so that the check also holds for versions newer than belay. */
import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import type { Rejection, Trial } from '../../../domain/facts/host-conditions.ts';
import { without } from '../../../domain/plan/rehearsal.ts';
import type { Remote } from '../remote.ts';
import { decoded, text } from '../shapes.ts';

const CONFIG = '--config=/proc/self/fd/4';
/** The kubelet lists every invalid setting and exits, so with this flag it never starts. */
const INVALID_FLAG = '--healthz-port=-1';
const INVALID_FLAG_ERROR = /invalid configuration: healthzPort \(--healthz-port\) -1 [^,]*, inclusive(, )?/i;
/** A program reports only one rejected setting per run, so belay removes that setting and runs it again. */
const MAX_RUNS = 20;
const PLUGIN_FLAGS = ['enable-admission-plugins', 'disable-admission-plugins', 'admission-control'];

interface Outcome {
  status: string;
  said: string;
}

type Run = (words: string[], config?: string) => Promise<Outcome>;

export function runnerOn(remote: Remote, files: string, program: string): Run {
  return (words, input) =>
    remote.ask(['try_out', files, program, ...words], z.object({ status: text, said: decoded }), { input });
}

export async function tryOut(run: Run, trial: Trial): Promise<Rejection[]> {
  const rejections = await unknownPlugins(run, trial);
  let rest = trial;
  for (let runs = 0; runs < MAX_RUNS; runs++) {
    const outcome = await run(wordsFor(rest), JSON.stringify(rest.config));
    const rejection = rejectionIn(trial.program, outcome);
    if (!rejection) return [...rejections, ...ignoredFieldsIn(outcome.said)];
    if (rejections.some(({ said }) => said === rejection.said)) break;
    rejections.push(rejection);
    rest = without(rest, rejection);
  }
  return rejections;
}

function wordsFor({ program, flags }: Trial): string[] {
  const words = flags.filter(({ name }) => !/^config(-dir)?$/.test(name)).flatMap((flag) => flag.words);
  if (program === 'kubeadm') return ['config', 'images', 'list', CONFIG];
  return program === 'kubelet'
    ? [...words, CONFIG, '--logging-format=text', INVALID_FLAG]
    : [...words, '--version'];
}

function rejectionIn(program: Trial['program'], { status, said }: Outcome): Rejection | undefined {
  if (status === '0' && program !== 'kubelet') return undefined;
  const plain = said.replaceAll('\\"', '"');
  const named: [Rejection['kind'], RegExp][] = [
    ['gate', /unrecognized feature gate: ([\w/-]+)/],
    ['gate', /cannot set feature gate ([\w/-]+) to \w+, feature is locked to \w+/],
    ['gate', /([\w/-]+) is not a valid feature name/],
    // These come after the feature gates, since an older program reports a bad gate as an invalid flag.
    ['flag', /unknown (?:shorthand )?flag: (?:--|')([\w.-]+)/],
    ['flag', /invalid argument ".*?" for "(?:-\w, )?--([\w.-]+)" flag/],
  ];
  for (const [kind, pattern] of named) {
    const [words, name] = pattern.exec(plain) ?? [];
    if (words && name) return { kind, name, said: words.replace(/".*?" for/, 'for') };
  }

  const complaint = /(?:"command failed" err=["<]|^Error: |^error: |^panic: )\s*(.*)/im.exec(plain)?.[1];
  if (complaint === undefined) {
    const last = plain.trim().split('\n').at(-1) ?? '';
    throw new BelayError(
      'undecided',
      `${program} ended its trial with status ${status}: ${last.slice(0, 200)}`,
    );
  }
  const invalid = /failed to validate kubelet configuration, error: \[?(.*?)\]?, path: /.exec(complaint)?.[1];
  const rest = (invalid?.replace(INVALID_FLAG_ERROR, '') ?? complaint).replace(/(, |")$/, '');
  return rest ? { kind: 'setting', name: '', said: rest.slice(0, 400) } : undefined;
}

function ignoredFieldsIn(said: string): Rejection[] {
  const names = [...said.matchAll(/unknown field \\"([^\\]+)\\"/g)].map(([, name = '']) => name);
  return [...new Set(names)].map((name) => ({ kind: 'field', name, said: `unknown field "${name}"` }));
}

/** The API server validates admission plugins only after loading its certificates, so check them against --help. */
async function unknownPlugins(run: Run, { flags }: Trial): Promise<Rejection[]> {
  const wanted = flags.flatMap(({ name, value }) => (PLUGIN_FLAGS.includes(name) ? value.split(',') : []));
  if (wanted.length === 0) return [];
  const help = /^\s*--enable-admission-plugins .*/m.exec((await run(['--help'])).said)?.[0];
  if (!help) throw new BelayError('undecided', "kube-apiserver's help lists no admission plugins");
  const known = new Set(help.split(/\W+/));
  return wanted
    .map((name) => name.trim())
    .filter((name) => name !== '' && !known.has(name))
    .map((name) => ({ kind: 'plugin', name, said: `admission plugin "${name}" is unknown` }));
}
