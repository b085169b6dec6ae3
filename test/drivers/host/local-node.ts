import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Remote } from '../../../src/drivers/host/remote.ts';
import type { Shell } from '../../../src/drivers/shell.ts';

/** The real shell with no systemd, and its state in a new folder. `standIns` are lines that redefine parts of it.
 * With no `dial`, its sshd forwards nothing. */
export async function localNode(
  standIns: (folder: string) => string = () => '',
  dial: Shell['dial'] = async () => undefined,
) {
  const folder = mkdtempSync(join(tmpdir(), 'belay-jobs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  /** All that has left the node. */
  const printed: string[] = [];
  const run = ([program, ...words]: string[], { stdin }) =>
    new Promise((resolve) => {
      const child = execFile(program, words, (error, stdout, stderr) => {
        printed.push(stdout, stderr);
        resolve({ exitCode: error ? (error.code ?? 128) : 0, stdout, stderr });
      });
      child.stdin?.end(
        `${stdin.replace('STATE=/var/lib', `STATE=${folder}`)}\nhas_systemd() { false; }; kubelet_pid() { :; }\n${standIns(folder)}`,
      );
    });
  const remote = new Remote({ run, dial }, new AbortController().signal);
  await remote.call(['claim_node', 'up']);
  return { folder, remote, shell: { run, dial }, printed };
}
