// The messages between a command and the background worker that it starts.
import type { ErrorDetails, ErrorKind } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { Access } from '../../domain/spec.ts';
import type { ServerRecord } from './layout.ts';

/** Message 1, from the command. */
export interface Assignment {
  server: ServerRecord;
  cluster: ClusterIdentity;
  access: Access;
}

/** Message 2, from the worker, once it has read its files. */
export type Readiness =
  | { ready: true; identity: string }
  | { ready: false; kind: ErrorKind; message: string; details: ErrorDetails };

/** Message 3, from the command, once it has replaced the old worker. Without this message the new worker exits. */
export const GO = 'go';
