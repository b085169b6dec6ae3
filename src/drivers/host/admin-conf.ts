import { z } from 'zod';
import type { Remote } from './remote.ts';
import { decoded } from './shapes.ts';

const CREDENTIALS = z.object({ cert: decoded, key: decoded });

export type AdminCredentials = z.infer<typeof CREDENTIALS>;

/** Takes admin.conf's private key from the node. This is only for a node that has no way to use it there. */
export function readAdminCredentials(remote: Remote): Promise<AdminCredentials> {
  return remote.ask(['read_admin_credentials'], CREDENTIALS);
}
