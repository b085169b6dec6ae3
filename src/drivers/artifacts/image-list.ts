import { execFile } from 'node:child_process';
import { chmod } from 'node:fs/promises';
import { promisify } from 'node:util';
import { kubernetesDownload, type Artifacts } from '../../domain/downloads.ts';
import { BelayError } from '../../domain/errors.ts';
import { tellingLines } from '../../domain/evidence.ts';

const TIMEOUT_MS = 30_000;

/** As release URLs spell it. */
const OWN_ARCH = process.arch === 'x64' ? 'amd64' : process.arch;

/** Asks that release's own kubeadm, which runs on Linux only. */
export async function imagesOf(artifacts: Artifacts, version: string): Promise<string[]> {
  const { path } = await artifacts.fetch(kubernetesDownload('kubeadm', version, OWN_ARCH));
  try {
    await chmod(path, 0o700);
    const argv = ['config', 'images', 'list', '--kubernetes-version', `v${version}`];
    const { stdout } = await promisify(execFile)(path, argv, { timeout: TIMEOUT_MS });
    return stdout.split('\n').filter((line) => /^[\w.:/@-]+$/.test(line));
  } catch (error) {
    const { stderr = '', message } = error as Error & { stderr?: string };
    throw new BelayError(
      'blocked',
      `the files are in the mirror, but kubeadm ${version} did not list its images`,
      {
        seen: tellingLines((stderr || message).split('\n')),
        remedy: `On a Linux machine: kubeadm config images list --kubernetes-version v${version}`,
      },
    );
  }
}
