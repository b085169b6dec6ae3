import { z } from 'zod';
import type { BelayError } from '../../domain/errors.ts';
import type { Remote } from './remote.ts';
import { decoded } from './shapes.ts';

const CREDENTIALS = z.object({ cert: decoded, key: decoded });

export type AdminCredentials = z.infer<typeof CREDENTIALS>;

export function readAdminCredentials(remote: Remote, refusal: BelayError): Promise<AdminCredentials> {
  return remote.askForKey(['read_admin_credentials'], CREDENTIALS, refusal);
}
