import { SEARCH_ATTRIBUTES } from '../../domain/rollout/workflow.ts';

export const LOOPBACK = '127.0.0.1';

const SETTINGS = {
  // One worker polls each queue. With the default four partitions, a task can wait on a partition with no poller.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // belay does not use the HTTP API, which cannot be turned off. No web page can send this as its Host.
  'frontend.httpAllowedHosts': ['none.invalid'],
  // Otherwise the server contacts Temporal's version check service once a day.
  'frontend.enableServerVersionCheck': false,
};

// WAL needs one sync for each commit, where a rollback journal needs several, and is as safe in a power cut.
const PRAGMAS = ['journal_mode=WAL', 'synchronous=FULL'];

interface DevServerOptions {
  port: number;
  /** Omit it to run without the Web UI. */
  uiPort?: number;
  /** Omit it to keep the state in memory. */
  database?: string;
}

/** The arguments that make `temporal` the server that belay needs. */
export function devServerArguments({ port, uiPort, database }: DevServerOptions): string[] {
  return [
    ...['server', 'start-dev', `--ip=${LOOPBACK}`, `--port=${port}`],
    ...(uiPort === undefined ? ['--headless'] : [`--ui-ip=${LOOPBACK}`, `--ui-port=${uiPort}`]),
    ...(database === undefined
      ? []
      : [`--db-filename=${database}`, ...PRAGMAS.map((pragma) => `--sqlite-pragma=${pragma}`)]),
    ...Object.values(SEARCH_ATTRIBUTES).map((name) => `--search-attribute=${name}=Keyword`),
    ...Object.entries(SETTINGS).map(
      ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
    ),
  ];
}
