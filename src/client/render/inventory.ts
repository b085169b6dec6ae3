import type { InventoryHost } from '../../config/inventory/index.ts';
import type { InputProblem } from '../../config/problems.ts';
import { dim, labelled, paragraph, table, toned, type Line } from './text.ts';

const MOST_WARNINGS = 10;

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

export function warningLines(warnings: InputProblem[], width: number): Line[] {
  const lines = warnings
    .slice(0, MOST_WARNINGS)
    .flatMap(({ where, cause, remedy }) => [
      ...paragraph([toned('warn', 'warning: ')], `${where}: ${cause}`, width),
      ...labelled('next', [remedy], width),
    ]);
  const unshown = warnings.length - MOST_WARNINGS;
  return unshown > 0 ? [...lines, [dim(`and ${unshown} more`)]] : lines;
}
