// Chromium, and the Web UI's controls. With SCREENSHOTS set to a folder, tests leave pictures there.
import { execFileSync } from 'node:child_process';
import { chromium, type Page } from 'playwright-core';
import { afterAll, expect } from 'vitest';

const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

export async function newPage() {
  const page = await (await browser.newContext({ viewport: { width: 1400, height: 900 } })).newPage();
  page.setDefaultTimeout(90_000);
  await page.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  return page;
}

export const details = (page: Page) => page.frameLocator('iframe >> nth=2').locator('body');

export function shows(page: Page, words: RegExp | string) {
  const look = async () => (await page.keyboard.press('r'), details(page).innerText());
  return expect.poll(look, { timeout: 90_000, interval: 2000 }).toMatch(words);
}

export async function signal(page: Page, name: string, data?: string) {
  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
  const dialog = page.locator('dialog[open]');
  await dialog.getByRole('button', { name: 'Select a signal' }).click();
  await dialog.getByRole('option', { name, exact: true }).click();
  if (data) await dialog.locator('[contenteditable]').fill(data);
  await dialog.getByRole('button', { name: 'Submit' }).click();
  await dialog.waitFor({ state: 'detached' });
  await page.reload();
}

export async function keep(page: Page, name: string) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}
