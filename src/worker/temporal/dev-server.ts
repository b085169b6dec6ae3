import { SEARCH_ATTRIBUTES } from '../../domain/upgrade.ts';

export const LOOPBACK = '127.0.0.1';

export interface DevServerOptions {
  port: number;
  /** With none, there is no Web UI. */
  uiPort?: number;
  /** With none, the state lives in memory. */
  database?: string;
}

/** The arguments that make `temporal` the server that belay needs. */
export function devServerArguments({ port, uiPort, database }: DevServerOptions): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--port', String(port), '--log-level', 'warn'],
    ...(uiPort === undefined ? ['--headless'] : ['--ui-ip', LOOPBACK, '--ui-port', String(uiPort)]),
    ...(database === undefined ? [] : ['--db-filename', database]),
    ...Object.values(SEARCH_ATTRIBUTES).flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
  ];
}
