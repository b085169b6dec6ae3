// On Linux, the kernel's tables say which account is at the other end of a loopback connection.
import { existsSync, openSync, readSync } from 'node:fs';
import type { Socket } from 'node:net';

const TABLES = ['/proc/self/net/tcp', '/proc/self/net/tcp6'];
const TABLE_LIMIT_BYTES = 16 * 1024 * 1024;
/** 127.0.0.1 as these tables print it. It also matches the end of an IPv4-mapped IPv6 address. */
const LOOPBACK = '0100007F';

/** An open descriptor keeps showing this network namespace's sockets, even when read from another namespace. */
export function openSocketTables(): number[] {
  return TABLES.filter((path) => existsSync(path)).map((path) => openSync(path, 'r'));
}

/** The peer's uid. `any` if the system has no socket tables, and undefined if the socket is not listed. */
export function accountOf(socket: Socket, tables: number[]): number | 'any' | undefined {
  const rows = tables.flatMap((table) => read(table).trim().split('\n').slice(1));
  if (rows.length === 0) return 'any';
  const [theirs, ours] = [socket.remotePort, socket.localPort].map(
    (port = 0) => `${LOOPBACK}:${port.toString(16).toUpperCase().padStart(4, '0')}`,
  );
  for (const row of rows) {
    const [, local, remote, , , , , uid, , inode] = row.trim().split(/\s+/);
    // A socket that its process has closed has no inode, and is shown as root's.
    if (local?.endsWith(theirs ?? '') && remote?.endsWith(ours ?? '') && inode !== '0') return Number(uid);
  }
  return undefined;
}

function read(table: number): string {
  const buffer = Buffer.allocUnsafe(TABLE_LIMIT_BYTES);
  let length = 0;
  let count;
  while ((count = readSync(table, buffer, length, buffer.length - length, length)) > 0) length += count;
  return buffer.toString('latin1', 0, length);
}
