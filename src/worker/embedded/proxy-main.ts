// The process that starts the dev server and is its proxy. launch.ts starts it, in a network namespace if possible, and
// passes it two listening sockets, which therefore belong to the machine's own network.
import { spawn } from 'node:child_process';
import { on } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import type { Server } from 'node:net';
import getPort from 'get-port';
import { withLog } from '../local/log-file.ts';
import { identify } from '../local/process.ts';
import { waitFor } from '../local/wait.ts';
import type { Proxy } from '../proxy/proxy.ts';
import { LOOPBACK, devServerArguments } from '../temporal/dev-server.ts';
import { DATABASE_IN_HOME } from './database.ts';
import { serverBannerPath, temporalFolder } from './layout.ts';

const BANNER_TIMEOUT_MS = 60_000;

/**
 * Execs the server only after a line on stdin, and exits if the proxy dies first. So a server never runs without a
 * record, which could lead to a second server on the same database.
 */
const EXEC_AFTER_LINE = 'read -r _ && exec "$@"';

const [program = '', ...socketTables] = process.argv.slice(2);
const [banner, folder] = [serverBannerPath(), temporalFolder()];
process.title = 'belay-proxy';
await main();

async function main(): Promise<void> {
  const abandoned = (): never => process.exit(1);
  process.once('disconnect', abandoned);
  if (!process.connected) abandoned();

  const [port, uiPort] = [await getPort({ host: LOOPBACK }), await getPort({ host: LOOPBACK })];
  const command = [program, ...devServerArguments({ port, uiPort, database: DATABASE_IN_HOME })];
  rmSync(banner, { force: true });
  const server = withLog(banner, (output) =>
    spawn('/bin/sh', ['-c', EXEC_AFTER_LINE, 'sh', ...command], { stdio: ['pipe', output, 'inherit'] }),
  );
  // Exit at once, so the proxy never forwards to another program that takes the server's port.
  server.once('exit', () => process.exit(0));

  let proxy: Proxy | undefined = undefined;
  const messages = on(process, 'message');
  process.send?.(identify(server.pid));
  for (const name of ['grpc', 'webUi'] as const) {
    const [, listener] = (await messages.next()).value as [unknown, Server];
    listener.on('connection', (socket) => (proxy ? proxy[name](socket) : socket.destroy()));
  }
  process.off('disconnect', abandoned).disconnect();
  server.stdin?.end('go\n');

  const { createProxy } = await import('../proxy/proxy.ts');
  const { serveEnvironments } = await import('./kept-environments.ts');
  // Until the server prints that it has bound its ports, anything that answers on them is another program.
  if (!(await waitFor(BANNER_TIMEOUT_MS, () => readFileSync(banner, 'utf8')))) process.exit(1);
  const addresses = { address: `${LOOPBACK}:${port}`, ui: `http://${LOOPBACK}:${uiPort}` };
  proxy = await createProxy(folder, addresses, {
    socketTables: socketTables.map(Number),
    addMethods: serveEnvironments,
  });
}
