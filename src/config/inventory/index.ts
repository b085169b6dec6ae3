import { dirname } from 'node:path';

import { absolutePath } from '../paths.ts';
import { readCluster } from './ansible/cluster.ts';
import { inventoryFilesIn, isFolder } from './ansible/folders.ts';
import { Graph } from './ansible/graph.ts';
import { addIni } from './ansible/ini.ts';
import { addListing } from './ansible/listing.ts';
import { VarsFiles } from './ansible/vars-files.ts';
import { addYaml } from './ansible/yaml.ts';
import { refuse } from './flaw.ts';
import type { Inventory } from './inventory.ts';
import { INVENTORY_FILE } from './parse.ts';
import { readRke } from './rke.ts';
import { openSource } from './source.ts';

export { Flaw } from './flaw.ts';
export type { Access, Deferred, Inventory, InventoryHost, Role } from './inventory.ts';

/** Reads an Ansible inventory, be it a file, a folder or a program, or RKE1's cluster.yml. */
export async function readInventory(
  sources: string | readonly [string, ...string[]],
  workingFolder = process.cwd(),
): Promise<Inventory> {
  const [given = '', ...more] = [sources].flat();
  if (more.length > 0) refuse(() => '-i', 'is repeated', 'Give one inventory.');
  if (given === '') refuse(() => '-i', 'is empty', INVENTORY_FILE.remedy);
  const path = absolutePath(given, workingFolder);
  const inFolder = isFolder(path);

  const graph = new Graph();
  for (const file of inFolder ? inventoryFilesIn(path) : [path]) {
    const source = await openSource(file, workingFolder);
    switch (source.format) {
      case 'ini':
        addIni(graph, source.text, file);
        break;
      case 'yaml':
        addYaml(graph, source.tree);
        break;
      case 'list':
        addListing(graph, source.tree);
        break;
      case 'rke':
        if (inFolder) refuse(() => file, "is RKE1's cluster.yml, which stands alone", 'Give -i that file.');
        return readRke(source.tree);
    }
  }
  return readCluster(graph, new VarsFiles(inFolder ? path : dirname(path)), path);
}
