import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Route } from '../../../src/domain/ssh/route.ts';
import type { RunOptions, RunResult } from '../../../src/drivers/shell.ts';
import type { SshLimits } from '../../../src/drivers/ssh/limits.ts';
import { SshPool, type SshOptions } from '../../../src/drivers/ssh/pool.ts';

export const NODE = { name: 'w1', address: '127.0.0.1' };

export type Run = (argv: string[], options?: Partial<RunOptions>) => Promise<RunResult>;

/** A port on loopback with a folder of its own, and the ways for belay to reach it. It lasts for one test. */
export abstract class TestServer {
  readonly folder = mkdtempSync(join(tmpdir(), 'belay-ssh-'));
  readonly knownHostsFile = this.path('known_hosts');
  readonly sockets = new Set<Socket>();
  port = 0;
  connections = 0;

  protected abstract get login(): Pick<Route, 'user' | 'namedKey'>;

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, content: string): string {
    const path = this.path(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o700 });
    return path;
  }

  install(program: string, script: string): void {
    this.write(`bin/${program}`, `#!/bin/sh\n${script}\n`);
  }

  route(fields: Partial<Route> = {}): Route {
    return { ...NODE, port: this.port, ...this.login, keyFiles: [], keyFilesOnly: false, ...fields };
  }

  pool(options: SshOptions = {}, limits: Partial<SshLimits> = {}): SshPool {
    const pool = new SshPool({ knownHostsFile: this.knownHostsFile, ...options }, limits);
    onTestFinished(() => pool.close());
    return pool;
  }

  runner(options: SshOptions & Partial<Route> = {}, limits: Partial<SshLimits> = {}): Run {
    return runnerOf(this.pool(options, limits), this.route(options));
  }

  cutLinks(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  protected async listen(serve: (socket: Socket) => void): Promise<void> {
    const server = createServer({ noDelay: true }, (socket) => {
      this.connections += 1;
      this.sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
      serve(socket);
    });
    await once(server.listen(0, NODE.address), 'listening');
    this.port = (server.address() as AddressInfo).port;
    onTestFinished(() => {
      server.close();
      this.cutLinks();
      rmSync(this.folder, { recursive: true, force: true });
    });
  }
}

export function runnerOf(pool: SshPool, route: Route): Run {
  const shell = pool.shell(route);
  const signal = new AbortController().signal;
  return (argv, options) => shell.run(argv, { signal, idleTimeoutMs: 60_000, ...options });
}
