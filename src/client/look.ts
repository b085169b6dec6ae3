import { loadSettings } from '../config/settings.ts';
import type { Drivers } from '../domain/drivers/index.ts';
import type { Spec } from '../domain/spec.ts';
import { abortAfter } from '../files/timeout.ts';
import { connectDrivers } from '../worker/wiring.ts';
import type { AccessFlags } from './flags.ts';
import type { Screen } from './render/screen.ts';
import { warningLines } from './render/warnings.ts';

/** For a command that only reads the cluster, and needs no target. */
export async function lookAtCluster<Seen>(
  flags: AccessFlags,
  progress: Screen,
  timeoutMs: number,
  look: (drivers: Drivers, spec: Spec) => Promise<Seen>,
  purpose: 'saved' | 'certs' = 'saved',
): Promise<Seen> {
  const { spec, access } = loadSettings(flags, purpose);
  const connection = await connectDrivers(access);
  progress.print(warningLines(connection.warnings, progress.width));
  try {
    return await look(connection.open(abortAfter(timeoutMs)), spec);
  } finally {
    await connection.close();
  }
}
