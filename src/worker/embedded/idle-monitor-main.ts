// The idle monitor of one embedded server: it trims the logs, and stops the server once no client needs it. The server
// does not depend on the monitor, and the next command replaces a monitor that has died.
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { withLock } from '../local/lock.ts';
import { trimLog } from '../local/log-file.ts';
import { presentIn } from '../local/presence.ts';
import { endProcess, isRunning, isStillRunning } from '../local/process.ts';
import { serverIdleMs } from './idle.ts';
import { releaseProgram } from './kept-program.ts';
import {
  type ServerRecord,
  clientsFolder,
  serverLockFolder,
  serverLogPath,
  serverRecord,
  workerLogPath,
} from './layout.ts';

const LOOK_INTERVAL_MS = 1_000;
const SERVER_GRACE_MS = 10_000;

const [pid, birth = ''] = process.argv.slice(2);
const server = { pid: Number(pid), birth };
// These calls recreate a deleted state folder, so they run only once.
const record = serverRecord();
const clients = clientsFolder();
const logs = [serverLogPath(), workerLogPath()];

process.title = 'belay-idle-monitor';
while (isStillRunning(server)) {
  await look().catch((error: unknown) => console.error('idle monitor:', error));
  await sleep(LOOK_INTERVAL_MS);
}

async function look(): Promise<void> {
  // If the state folder was removed, no command can find this server again, so stop it.
  const recorded = record.read();
  if (recorded?.pid !== server.pid) return endProcess(server, 0);
  // Without the proxy nobody can reach the server, so stop it. The next command starts both.
  const { proxy } = recorded;
  if (!proxy || !isStillRunning(proxy)) return endProcess(server, 0);
  logs.forEach(trimLog);
  if (!isIdle()) return;
  await withLock(serverLockFolder(), async () => {
    // A command announces itself before it takes the lock, so either it is seen here or it finds the server gone.
    if (!isIdle() || !isRunning(server)) return;
    if (await noUpgradeIsOpen(recorded)) releaseProgram();
    // Stop the proxy first, so it never forwards to ports that the stopping server has released.
    await endProcess(proxy, 0);
    await endProcess(server, SERVER_GRACE_MS);
  });
}

/** Temporal workers count as clients. The folder's mtime shows when the last client left, however short its stay. */
function isIdle(): boolean {
  if (!existsSync(clients)) return true;
  return presentIn(clients).length === 0 && Date.now() - statSync(clients).mtimeMs >= serverIdleMs();
}

async function noUpgradeIsOpen(recorded: ServerRecord): Promise<boolean> {
  // Loaded late, so that the idle monitor is small while it waits.
  const { openClient } = await import('../temporal/connection.ts');
  const { embeddedEndpoint } = await import('./endpoint.ts');
  const { openFleets, openUpgrades } = await import('../temporal/lookups.ts');
  const client = openClient(embeddedEndpoint(recorded));
  try {
    return (await openUpgrades(client)).length + (await openFleets(client)).length === 0;
  } catch {
    return false;
  } finally {
    await client.connection.close();
  }
}
