import { dirname } from 'node:path';
import { expect, it, vi } from 'vitest';
import { requireSecrets } from '../../src/config/secrets.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { written } from './inventory/support.ts';

const specOf = (yaml: string) => loadSettings({ to: '1.34.3', file: written(yaml) }).spec;

function wordsOfRefusal(work: () => unknown) {
  try {
    return `accepted ${JSON.stringify(work())}`;
  } catch (error) {
    return `${error.kind} ${error.message} ${JSON.stringify(error.details)}`;
  }
}

it("a script keeps its lines, whatever their ends, and runs in its file's folder", () => {
  const file = written('hooks:\r\n  beforeDrain:\r\n    onWorker: |\r\n      cd x\r\n      ./y\r\n');
  expect(loadSettings({ to: '1.34.3', file }).spec.hooks).toEqual({
    beforeDrain: [{ on: 'worker', script: 'cd x\n./y', folder: dirname(file) }],
  });
});

it.each([
  ['hooks: { beforeDrain: { onNode: a, onWorker: b } }', 'either onNode or onWorker'],
  ['hooks: { beforeDrain: [uptime] }', 'The keys here are onNode, onWorker'],
  ['hooks: { beforDrain: { onNode: a } }', 'Did you mean beforeDrain'],
  [`hooks: { afterUpgrade: { onNode: ${'a'.repeat(4001)} } }`, 'longer than 4000'],
  [`gates: [${'{ command: a }, '.repeat(11)}]`, 'more than 10'],
  ['gates: { command: a, http: "http://a" }', 'just one of'],
  ['gates: { prometheus: "http://a" }', 'prometheus and query together'],
  ['gates: { prometheus: "http://a", query: up == bool 1 }', 'would pass even when its comparison is false'],
  ['gates: { http: "http://me:hunter2@a" }', 'user name or password'],
  ['notify: { url: "https://a/hunter2" }', 'unknown key'],
  ['notify: { urlEnv: "https://a/hunter2" }', 'not the name of a variable'],
  ['notify: { urlFile: "https://a/hunter2" }', 'holds a URL, not a path'],
  ['notify: { format: slack }', 'either urlEnv or urlFile'],
])('refuses %s', (yaml, cause) => {
  const words = wordsOfRefusal(() => specOf(yaml));
  expect(words).toMatch(/^bad-input/);
  expect(words).toContain(cause);
  expect(words).not.toContain('hunter2');
});

it("a webhook's URL has to be there, and be one", () => {
  const check = () => wordsOfRefusal(() => requireSecrets(specOf('notify: { urlEnv: HOOK_URL }')));
  expect(check()).toContain('notify.urlEnv: the variable is not set');
  vi.stubEnv('HOOK_URL', 'hunter2');
  expect(check()).toMatch(/^(?!.*hunter2).*does not hold an http or https URL/s);
  vi.stubEnv('HOOK_URL', 'https://a.invalid/b');
  expect(check()).toMatch(/^accepted/);
  vi.unstubAllEnvs();
});

it.each([
  ['gates: GATE', 'gates'],
  ['clusterGates: { afterUpgrade: GATE }', 'clusterGates.afterUpgrade'],
])('the token of %s has to be there', (yaml, key) => {
  const spec = specOf(yaml.replace('GATE', '{ http: "https://a.invalid", tokenEnv: CHECK_TOKEN }'));
  expect(() => requireSecrets(spec)).toThrow(`${key}.tokenEnv: the variable is not set`);
  vi.stubEnv('CHECK_TOKEN', 'hunter2');
  expect(() => requireSecrets(spec)).not.toThrow();
  vi.unstubAllEnvs();
});
