import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { buildProgram } from '../../src/client/program.ts';
import { readSavedPlan, writeSavedPlan } from '../../src/config/saved-plan.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-maintain-'));
afterAll(() => rmSync(folder, { recursive: true }));

const SAVED = join(folder, 'plan.json');
const maintenance = { kind: 'run', command: ['sh', '-c', 'a\nb', ''] };
const reviewed = { cluster: { uid: 'u', name: 'n' }, visits: [], checksums: {}, ignored: [] };
writeSavedPlan(SAVED, { ...reviewed, spec: { ...DEFAULT_SPEC, maintenance } }, {});

it('keeps the words of a command in a saved plan', () => {
  expect(readSavedPlan(SAVED).spec.maintenance).toEqual(maintenance);
});

it.each([
  [['run', '--yes'], 'no command is given'],
  [['run', 'apt-get', 'upgrade', '-y'], 'the command must follow --'],
  [['run', 'apt-get', '-y', '--', 'upgrade'], 'the command must follow --'],
  [['run', '--yes', '--plan', SAVED, '--', 'true'], 'a saved plan has its own command'],
  [['upgrade', '--yes', '--plan', SAVED], 'is a plan of belay run'],
  [['patch', '--yes', '--plan', SAVED], 'is a plan of belay run'],
  [['migrate', 'cgroup-v2', '--yes', '--plan', SAVED], 'is a plan of belay run'],
  [['reboot', '--yes', '-o', 'markdown'], 'prints only a plan'],
  [['run', '--kubeconfig', join(folder, 'none'), '--dry-run', '--', 'ls', '--', '-y'], 'none'],
])('refuses %j', async (words, cause) => {
  await expect(buildProgram(() => undefined).parseAsync(words, { from: 'user' })).rejects.toMatchObject({
    kind: 'bad-input',
    message: expect.stringContaining(cause),
  });
});
