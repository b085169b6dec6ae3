import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Remote } from '../../../src/drivers/host/remote.ts';

/** The real shell program with no systemd, and its state in a new folder. `standIns` are lines that redefine parts of it. */
export async function localNode(standIns: (folder: string) => string = () => '') {
  const folder = mkdtempSync(join(tmpdir(), 'belay-jobs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const run = ([program, ...words]: string[], { stdin }) =>
    new Promise((resolve) => {
      const child = execFile(program, words, (error, stdout, stderr) =>
        resolve({ exitCode: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin?.end(
        `${stdin.replace('STATE=/var/lib', `STATE=${folder}`)}\nhas_systemd() { false; }; kubelet_pid() { :; }\n${standIns(folder)}`,
      );
    });
  const remote = new Remote({ run }, new AbortController().signal);
  await remote.call(['claim_node', 'up']);
  return { folder, remote };
}
