// The files of the embedded server and its workers in the state folder. See docs/reference/temporal.md.
import { homePath } from '../../config/home.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { Access } from '../../domain/spec.ts';
import type { ProcessId } from '../local/process.ts';
import { RecordFile } from '../local/record.ts';

/** The record stays after its server exits, so the next server can reuse the ports. */
export interface ServerRecord extends ProcessId {
  /** The proxy's address. `ui` is the proxy's too. */
  address: string;
  ui: string;
  program: string;
  /** Absent in format 1, whose server has no login. */
  proxy?: ProcessId;
  /** Whether the server has a network namespace of its own. */
  isolated?: boolean;
  /** Absent until the server has been set up. */
  namespaceId?: string;
  /** The idle monitor. The state folder has this name for it. */
  janitor?: ProcessId;
}

export interface WorkerRecord extends ProcessId {
  cluster: ClusterIdentity;
  access: Access;
  /** The names of the worker's environment variables, without their values. Absent in format 1. */
  variables?: string[];
  /** When a command last asked for this worker, perhaps for an upgrade that has not started yet. */
  wantedAtMs: number;
}

type ClusterKey = Pick<ClusterIdentity, 'uid'>;

export const serverRecord = (): RecordFile<ServerRecord> => new RecordFile(homePath('server.json'));
/** The database, its keys and the login. */
export const temporalFolder = (): string => homePath('temporal');
export const serverLogPath = (): string => homePath('logs', 'server.log');
export const serverLockFolder = (): string => homePath('run', 'server-lock');
/** What the server prints once it has its ports. */
export const serverBannerPath = (): string => homePath('run', 'server-banner');
/** One file for each process that is connected to the server. */
export const clientsFolder = (): string => homePath('run', 'clients');

export const workersFolder = (): string => homePath('workers');
export const workerRecord = (cluster: ClusterKey): RecordFile<WorkerRecord> =>
  new RecordFile(homePath('workers', `${fileNameOf(cluster)}.json`));
export const workerLogPath = (): string => homePath('logs', 'worker.log');
export const workerLockFolder = (cluster: ClusterKey): string =>
  homePath('run', `worker-lock-${fileNameOf(cluster)}`);
/** One file for each Temporal worker that polls for the cluster, in the background or not. */
export const servingFolder = (cluster: ClusterKey): string =>
  homePath('run', `serving-${fileNameOf(cluster)}`);

function fileNameOf({ uid }: ClusterKey): string {
  return encodeURIComponent(uid);
}
