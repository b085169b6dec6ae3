import { minorOf } from '../../../domain/version.ts';
import type { ShellCall } from '../functions.ts';

/** The node's kubelet is then 1.27 or later. An older one may not restart a static pod whose manifest comes back. */
const WATCHED_FROM_MINOR = 30;

/** Has restarts.sh shorten the restarts that this call causes, in an upgrade to this version. */
export function watched(version: string, call: ShellCall, restartsEtcd = false): ShellCall {
  if (minorOf(version) < WATCHED_FROM_MINOR) return call;
  return [restartsEtcd ? 'beside_new_etcd' : 'beside_new_manifests', ...call];
}
