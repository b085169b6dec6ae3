import { expect, it } from 'vitest';
import { Screen } from '../../../src/client/render/screen.ts';

it('draws the last line again when a line is added above it', () => {
  let written = '';
  const stream = { isTTY: true, columns: 80, rows: 24, write: (text: string) => (written += text) };
  const screen = new Screen(stream, {});
  screen.draw([['first'], ['last']]);
  written = '';
  screen.draw([['first'], ['added'], ['last']]);
  expect(written).toContain('first\nadded\nlast\n');
  screen.erase();
});
