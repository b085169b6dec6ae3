// What a command and the background worker that it starts say to each other.
import type { ErrorDetails, ErrorKind } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { Access } from '../../domain/spec.ts';
import type { ServerRecord } from './layout.ts';

/** First, from the command. */
export interface Assignment {
  server: ServerRecord;
  cluster: ClusterIdentity;
  access: Access;
}

/** Then from the worker, which has read its files and could begin. */
export type Readiness =
  | { ready: true; identity: string }
  | { ready: false; kind: ErrorKind; message: string; details: ErrorDetails };

/** Last, from the command, once it has ended the old worker and recorded the new. Without it the worker exits. */
export const GO = 'go';
