import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { relevantLines } from '../../../domain/diagnosis/evidence.ts';
import { pinsFor } from '../../../domain/distributions/rke1/cluster-yml.ts';
import type { RkeSource } from '../../../domain/distributions/rke1/facts.ts';
import {
  IMAGE_KEYS,
  IMAGE_NAME,
  type ImageKey,
  type RkeImages,
  type RkeSettings,
} from '../../../domain/distributions/rke1/release.ts';
import { BelayError } from '../../../domain/errors.ts';
import { versionIn } from '../../../domain/version.ts';

const TIMEOUT_MS = 60_000;

/** `rke` prints only the images, with nothing to say which is for what. */
const NAMES: Record<ImageKey, RegExp> = {
  kubernetes: /(^|\/)hyperkube:/,
  etcd: /coreos-etcd:/,
  kubernetes_services_sidecar: /(^|\/)rke-tools:/,
  nginx_proxy: /(^|\/)rke-tools:/,
  pod_infra_container: /(^|\/)(mirrored-)?pause:/,
};

/** Finds a version's images as RKE would: the defaults of the `rke` program, overridden by those in cluster.yml. */
export function rkeSource(program: string | undefined, settings: RkeSettings | undefined): RkeSource {
  return {
    settings,
    async release(version) {
      const pins = pinsFor(versionIn(version) ?? '', settings);
      if (IMAGE_KEYS.every((key) => pins[key])) return { version, images: pins };
      const { listed, seen } = await askProgram(program ?? 'rke', version);
      const images = { ...imagesIn(listed, settings?.registry), ...pins };
      if (images.kubernetes) return { version, images };
      throw new BelayError(
        'blocked',
        `neither cluster.yml nor ${program ?? 'rke'} has the images of ${version}`,
        {
          id: 'rke-images-missing',
          seen,
          remedy:
            'give --rke a release of the program that knows this version, or name its images in system_images',
        },
      );
    },
  };
}

/** Runs `rke` in the temporary folder, so that it touches neither cluster.yml nor cluster.rkestate. */
async function askProgram(program: string, version: string): Promise<{ listed: string[]; seen: string[] }> {
  const words = ['config', '--system-images', '--version', version];
  try {
    const options = { cwd: tmpdir(), timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    const lines = (await promisify(execFile)(program, words, options)).stdout
      .split('\n')
      .map((line) => line.trim());
    return { listed: lines.filter((line) => IMAGE_NAME.test(line)), seen: [] };
  } catch (error) {
    const { code, stdout = '', stderr = '' } = error as { code?: unknown; stdout?: string; stderr?: string };
    const said = relevantLines(`${stdout}\n${stderr}`.split('\n'));
    return { listed: [], seen: code === 'ENOENT' ? ['there is no such program'] : said.slice(-1) };
  }
}

function imagesIn(listed: string[], registry: string | undefined): RkeImages {
  const entries = IMAGE_KEYS.flatMap((key) => {
    const image = listed.find((each) => NAMES[key].test(each));
    return image ? [[key, registry ? `${registry}/${image}` : image] as const] : [];
  });
  return Object.fromEntries(entries);
}
