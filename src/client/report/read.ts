import { visitsOfUpgrade } from '../upgrades/archive.ts';
import { decisionsOf } from '../upgrades/decisions.ts';
import { inFull } from '../upgrades/full-view.ts';
import type { UpgradeReader } from '../upgrades/reader.ts';
import { accountOf, type Account } from './account.ts';

export async function readAccount(reader: UpgradeReader): Promise<Account> {
  const view = await inFull(reader.temporal, await reader.read());
  const [visits, decisions] = await Promise.all([
    visitsOfUpgrade(reader.temporal, view.id),
    decisionsOf(reader.temporal, view.id),
  ]);
  return accountOf(view, visits, decisions, Date.now());
}
