import { Flaw, type Inventory, readInventory } from '../../config/inventory/index.ts';
import { EXIT } from '../exit.ts';
import type { InventoryFlags } from '../flags.ts';
import { inventoryDocument, inventoryLines } from '../render/inventory.ts';
import { Output } from '../render/screen.ts';
import { warningLines } from '../render/warnings.ts';

export async function run(flags: InventoryFlags): Promise<number> {
  const output = new Output(flags);
  const inventory = await readInventory(flags.inventory);
  const { hosts } = inventory;
  const warnings = [...inventory.warnings, ...flawsInLogins(inventory)];
  output.progress.print(warningLines(warnings, output.progress.width));
  output.result(inventoryDocument(hosts), output.json ? [] : inventoryLines(hosts));
  return EXIT.done;
}

/** The login settings that a command which connects would refuse, each reported once. */
function flawsInLogins({ hosts, bastion }: Inventory): Flaw[] {
  const values = [...hosts, { ...bastion }].flatMap((login): unknown[] => Object.values(login));
  const flaws = values.filter((value) => value instanceof Flaw);
  return [...new Map(flaws.map((flaw) => [flaw.place, flaw])).values()];
}
