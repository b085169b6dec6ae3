import { dirname } from 'node:path';
import { isFolder } from '../../files/read.ts';

import { expected } from '../../domain/errors.ts';
import { type Access as ClusterAccess, inventoryPaths } from '../../domain/spec.ts';
import { absolutePath } from '../paths.ts';
import { readCluster } from './ansible/cluster.ts';
import { inventoryFilesIn } from './ansible/folders.ts';
import { Graph } from './ansible/graph.ts';
import { addIni } from './ansible/ini.ts';
import { listWithAnsible, NeedsAnsible, type Sources } from './ansible/installed.ts';
import { addListing } from './ansible/listing.ts';
import { varsFilesIn } from './ansible/vars-files.ts';
import { addYaml } from './ansible/yaml.ts';
import { refuse } from './flaw.ts';
import type { Replaced } from './hosts.ts';
import type { Inventory } from './inventory.ts';
import { INVENTORY_FILE } from './parse.ts';
import { openSource } from './source.ts';

export { Flaw } from './flaw.ts';
export type { Access, Deferred, Inventory, InventoryHost } from './inventory.ts';

/** Reads a distribution's own file, or Ansible inventories (files, folders or programs), which it merges in order. */
export async function readInventory(
  given: string | readonly [string, ...string[]],
  workingFolder = process.cwd(),
  replaced?: Replaced,
): Promise<Inventory> {
  const names = [given].flat();
  if (names.includes('')) refuse(() => '-i', 'is empty', INVENTORY_FILE.remedy);
  const sources = { paths: names.map((name) => absolutePath(name, workingFolder)), workingFolder, replaced };
  const inventory = await read(sources);
  await refuseStaleIni(sources, inventory);
  return inventory;
}

/** The inventory that the settings name, if any. A user or port that they replace need not be readable. */
export async function inventoryOf({
  inventory,
  sshUser,
  sshPort,
}: ClusterAccess): Promise<Inventory | undefined> {
  return (
    inventory &&
    readInventory(inventoryPaths(inventory), inventory.workingFolder, { user: sshUser, port: sshPort })
  );
}

async function read(sources: Sources): Promise<Inventory> {
  try {
    return await readWithoutAnsible(sources);
  } catch (error) {
    if (!(error instanceof NeedsAnsible)) throw error;
    const graph = new Graph();
    for (const path of sources.paths.filter(isFolder)) inventoryFilesIn(path, sources, graph.warnings);
    addListing(graph, await listWithAnsible(sources, error));
    return readCluster(graph, [], sources);
  }
}

async function readWithoutAnsible(sources: Sources): Promise<Inventory> {
  const { paths, workingFolder } = sources;
  const graph = new Graph();
  const files = paths.flatMap((path) =>
    isFolder(path) ? inventoryFilesIn(path, sources, graph.warnings) : path,
  );
  for (const file of files) {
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
      case 'cluster-file':
        if (paths.length === 1 && paths[0] === file)
          return {
            ...source.kind.read(source.tree, sources.replaced),
            kubeconfig: source.kind.kubeconfigFor(file),
          };
        refuse(
          () => file,
          `is ${source.kind.name}, which cannot be combined with another inventory`,
          'Give -i only that file.',
        );
    }
  }
  const varsFiles = paths.map((path) => varsFilesIn(isFolder(path) ? path : dirname(path)));
  return readCluster(graph, varsFiles, sources);
}

/** Kubespray, and Ansible before 2.19, skip a folder's .ini files. So an old one can lie there unnoticed. */
async function refuseStaleIni(sources: Sources, inventory: Inventory): Promise<void> {
  const isIni = (file: string): boolean => file.endsWith('.ini');
  const ini = sources.paths
    .filter(isFolder)
    .map((folder) => inventoryFilesIn(folder, sources, []))
    .find((files) => files.some(isIni) && !files.every(isIni))
    ?.find(isIni);
  if (ini === undefined) return;

  const without = await read({ ...sources, skipsIni: true }).catch(expected);
  const outline = ({ hosts, bastion }: Inventory): string => JSON.stringify([hosts, bastion]);
  // If no cluster is left without the .ini files, the user must mean them.
  if (without instanceof Error || outline(without) === outline(inventory)) return;
  refuse(
    () => ini,
    "is ambiguous: it changes the cluster's hosts, and Ansible reads a folder's .ini files only from 2.19",
    'If it is out of date, move it away. If it is meant, take .ini off its name, or give -i each file.',
  );
}
