import { z } from 'zod';
import type { Declared } from '../../../domain/facts/host.ts';
import { documentsIn } from '../../host/preflight/files.ts';
import type { Remote } from '../../host/remote.ts';
import { decoded, lines } from '../../host/shapes.ts';
import { settingsOfConfiguration, settingsOfManifest } from '../kubeadm/component-settings.ts';

export async function readDeclared(remote: Remote, files: string[]): Promise<Declared> {
  const [{ file = '', missing }, manifests] = await Promise.all([
    remote.ask(['read_declared', ...files], z.object({ file: decoded.optional(), missing: lines })),
    remote.ask(['read_manifests'], z.record(z.string(), decoded)),
  ]);
  const live = Object.entries(manifests).flatMap(([component, manifest]) =>
    Object.entries(settingsOfManifest(component, documentsIn(manifest)[0])),
  );
  return {
    file: documentsIn(file).map(settingsOfConfiguration).find(Boolean),
    live: Object.fromEntries(live),
    missingFiles: missing,
  };
}
