import { readCertificates } from '../../activities/certificates/list.ts';
import { needsRenewal } from '../../domain/certificates/listing.ts';
import { EXIT } from '../exit.ts';
import type { AccessFlags, OutputFlags } from '../flags.ts';
import { lookAtCluster } from '../look.ts';
import { certificateLines, certificatesDocument } from '../render/certificates.ts';
import { Output } from '../render/screen.ts';

const TIMEOUT_MS = 60 * 60_000;

export async function run(flags: AccessFlags & OutputFlags): Promise<number> {
  const output = new Output(flags);
  const listing = await lookAtCluster(flags, output.progress, TIMEOUT_MS, readCertificates, 'certs');
  output.result(certificatesDocument(listing), certificateLines(listing, output.screen.width));
  if (listing.certificates.some(needsRenewal)) return EXIT.blocked;
  return listing.unread.length > 0 ? EXIT.failed : EXIT.done;
}
