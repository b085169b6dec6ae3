import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import getPort, { clearLockedPorts } from 'get-port';
import { belayHome } from '../../config/home.ts';
import { builtPath } from '../built.ts';
import { withLog } from '../local/log-file.ts';
import { type ProcessId, identify } from '../local/process.ts';
import { LOOPBACK, devServerArguments } from '../temporal/dev-server.ts';
import { prepareDatabase } from './database.ts';
import { type ServerRecord, serverBannerPath, serverLogPath, serverRecord } from './layout.ts';

const USUAL_PORT = 7233;
const USUAL_UI_PORT = 8233;

/**
 * Becomes the server only when told to, and ends if we die first. So no server ever runs unrecorded, for a
 * second one to be started on the same database.
 */
const GATE = 'read -r _ && exec "$@"';

/** Starts a server in a session of its own, out of the terminal's reach, and records it. */
export async function launchServer(program: string, ports: 'usual' | 'any'): Promise<ServerRecord> {
  const previous = serverRecord().read();
  clearLockedPorts();
  const port = await freePort(ports === 'any' ? [] : [...portOf(previous?.address), USUAL_PORT]);
  const uiPort = await freePort(ports === 'any' ? [] : [...portOf(previous?.ui), USUAL_UI_PORT]);
  const command = [program, ...devServerArguments({ port, uiPort, database: prepareDatabase() })];

  rmSync(serverBannerPath(), { force: true });
  const child = withLog(serverBannerPath(), (banner) =>
    withLog(serverLogPath(), (log) =>
      spawn('/bin/sh', ['-c', GATE, 'sh', ...command], {
        cwd: belayHome(),
        detached: true,
        stdio: ['pipe', banner, log],
      }),
    ),
  );
  child.unref();
  try {
    const address = `${LOOPBACK}:${port}`;
    const server = { ...identify(child.pid), address, ui: `http://${LOOPBACK}:${uiPort}`, program };
    serverRecord().write(server);
    child.stdin?.write('go\n');
    return server;
  } finally {
    // If it has died already, the wait for its answer will say so.
    child.stdin?.on('error', () => undefined).end();
  }
}

export function launchJanitor(server: ProcessId): ProcessId {
  const args = [builtPath('worker/embedded/janitor-main.js'), String(server.pid), server.birth];
  const child = withLog(serverLogPath(), (log) =>
    spawn(process.execPath, args, {
      cwd: '/',
      env: { ...process.env, BELAY_HOME: belayHome() },
      detached: true,
      stdio: ['ignore', log, log],
    }),
  );
  child.unref();
  return identify(child.pid);
}

function freePort(preferred: number[]): Promise<number> {
  return getPort({ host: LOOPBACK, port: preferred });
}

function portOf(address: string | undefined): number[] {
  return address === undefined ? [] : [Number(address.split(':').at(-1))];
}
