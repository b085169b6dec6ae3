import { join } from 'node:path';
import { expect, it } from 'vitest';

import { commandParts } from './commands.ts';
import { diagnosisParts } from './diagnosis.ts';
import { findingParts } from './findings.ts';
import { regenerated } from './markdown.ts';
import { settingParts } from './settings.ts';

it.each([
  ['docs/reference/commands.md', commandParts],
  ['docs/reference/configuration.md', settingParts],
  ['docs/reference/diagnosis.md', diagnosisParts],
  ['docs/reference/findings.md', findingParts],
])('%s says what the code does (--update writes it)', async (page, partsOf) => {
  const path = join(import.meta.dirname, '../..', page);
  await expect(await regenerated(path, partsOf())).toMatchFileSnapshot(path);
});
