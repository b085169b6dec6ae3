import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';

import { blocker } from '../../src/domain/checks/blocker.ts';
import { withOverrides } from '../../src/domain/checks/overrides.ts';
import { FINDINGS, TOPICS } from '../../src/domain/findings/index.ts';

const ROOT = join(import.meta.dirname, '../..');
const TABLES = /^domain\/(findings\/|distributions\/.*\/findings\.ts$)/;

it('gives each id to one topic', () => {
  expect(TOPICS.flatMap(({ entries }) => Object.keys(entries))).toEqual(Object.keys(FINDINGS));
});

it('lists no id that the code never gives', () => {
  const code = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts') && !TABLES.test(path))
    .map((path) => readFileSync(join(ROOT, 'src', path), 'utf8'))
    .join('\n');
  expect(Object.keys(FINDINGS).filter((id) => !code.includes(`'${id}'`))).toEqual([]);
});

it('lets --ignore override only what the table allows', () => {
  const findings = [blocker('budget-deadlock', '', 'loosen it'), blocker('downgrade', '', 'choose another')];
  expect(withOverrides(findings, ['budget-deadlock', 'downgrade'])).toMatchObject([
    { severity: 'warning', ignored: true },
    { severity: 'blocker', remedy: '--ignore cannot override this; choose another' },
  ]);
});
