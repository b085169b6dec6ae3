import type { InventoryHost } from '../../config/inventory/index.ts';
import { dim, table, type Line } from './text.ts';

export function inventoryDocument(hosts: InventoryHost[]): object {
  return {
    hosts: hosts.map(({ name, address, port, user, roles }) => ({ name, address, port, user, roles })),
  };
}

export function inventoryLines(hosts: InventoryHost[]): Line[] {
  return table([
    ['NAME', 'ADDRESS', 'PORT', 'USER', 'ROLES'].map(dim),
    ...hosts.map(({ name, address, port, user, roles }) => [
      name,
      address,
      String(port ?? '-'),
      user ?? '-',
      roles.join(','),
    ]),
  ]);
}
