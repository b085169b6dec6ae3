import { readInventory } from '../../config/inventory/index.ts';
import { EXIT } from '../exit.ts';
import type { InventoryFlags } from '../flags.ts';
import { inventoryDocument, inventoryLines, warningLines } from '../render/inventory.ts';
import { Output } from '../render/screen.ts';

export async function run(flags: InventoryFlags): Promise<number> {
  const output = new Output(flags);
  const { hosts, warnings } = await readInventory(flags.inventory);
  output.progress.print(warningLines(warnings, output.progress.width));
  output.result(inventoryDocument(hosts), output.json ? [] : inventoryLines(hosts));
  return EXIT.done;
}
