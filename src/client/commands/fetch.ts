import { resolve } from 'node:path';
import { loadMirrorSettings } from '../../config/settings.ts';
import { BelayError } from '../../domain/errors.ts';
import { count } from '../../domain/format.ts';
import type { RuntimeName } from '../../domain/runtime/runtime.ts';
import { isOlder, majorOf } from '../../domain/version.ts';
import { fillMirror } from '../../worker/mirror.ts';
import { EXIT } from '../exit.ts';
import type { FetchFlags } from '../flags.ts';
import { Output } from '../render/screen.ts';
import { blocks, bold, dim, labelled, paragraph, toned } from '../render/text.ts';

export async function run(flags: FetchFlags): Promise<number> {
  const output = new Output(flags);
  const { screen, progress } = output;
  const { spec, mirror, checksums } = loadMirrorSettings(flags);
  if (spec.runtime.oci?.sha256 && flags.arch.length > 1) {
    throw new BelayError('bad-input', '--oci-sha256 is the checksum for only one architecture', {
      remedy: 'Run belay fetch once for each architecture.',
    });
  }

  const { versions, files, images, problems } = await fillMirror({
    spec,
    mirror,
    source: flags.source,
    checksums,
    from: flags.from,
    arches: flags.arch,
    runtime: flags.runtime ?? runtimeWith(spec.runtime.version),
    onProgress: (line) => progress.busy(line),
  }).finally(() => progress.erase());

  const kubernetes = versions.length > 0 ? `, with Kubernetes ${versions.join(', ')}` : '';
  const summary = `${count(files.length, 'file')} for ${flags.arch.join(' and ')} in ${mirror}${kubernetes}.`;
  const where = problems.length > 0 ? 'only some of them' : `also in ${resolve(mirror, 'images.txt')}`;
  const heading = [bold('Images for your registry'), dim(`  ${where}`)];
  const warnings = problems.map(({ message, details: { seen = [], remedy = '' } }) => ({
    message: `${message}, so images.txt was not written`,
    seen,
    remedy,
  }));
  progress.print(
    warnings.flatMap(({ message, seen, remedy }) => [
      ...paragraph([toned('warn', 'warning: ')], message, progress.width),
      ...labelled('seen', seen, progress.width),
      ...labelled('next', [remedy], progress.width),
    ]),
  );
  output.result(
    { mirror, versions, files, images, warnings },
    blocks(
      paragraph([toned('good', '✓ ')], summary, screen.width),
      images.length > 0 ? [heading, ...images.map((image) => [image])] : [],
    ),
  );
  return EXIT.done;
}

/** Infers the runtime from its version: containerd 1.x ended at 1.7, CRI-O follows Kubernetes, Docker is 17+. */
function runtimeWith(version: string | undefined): RuntimeName {
  if (version !== undefined && majorOf(version) >= 17) return 'docker';
  return version !== undefined && majorOf(version) === 1 && !isOlder(version, '1.8.0')
    ? 'cri-o'
    : 'containerd';
}
