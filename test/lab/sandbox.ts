// A root file system with namespaces of its own and no init: enough for a package manager.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt, requireSuccess, type Argv, type Outcome } from './command.ts';
import { waitFor } from './wait.ts';

/** Where a sandbox finds the folder that it was given to serve. Its network is its own loopback. */
export const SERVED = 'http://127.0.0.1:8000';

const START = `
  mount -t tmpfs tmpfs "$2"; cd "$2"; mkdir upper work root
  mount -t overlay -o "lowerdir=$0,upperdir=upper,workdir=work" overlay root
  mount --bind /dev root/dev; mount -t proc proc root/proc; mount --bind -o ro "$1" root/srv
  ip link set lo up
  "$3" -e 'http.createServer(({ url }, answer) => fs.readFile("/srv" + decodeURIComponent(url), (error, body) =>
    answer.writeHead(error ? 404 : 200).end(body))).listen(8000, "127.0.0.1", () => fs.writeFileSync("up", ""))' &
  until [ -f up ]; do sleep 0.1; done
  cd root; pivot_root . mnt; exec sleep infinity`;

export interface Sandbox {
  attempt(argv: Argv, stdin?: string): Promise<Outcome>;
  /** Runs a bash script that must succeed, and returns its output. */
  run(script: string): Promise<string>;
  close(): Promise<void>;
}

export async function openSandbox(root: string, served: string): Promise<Sandbox> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-sandbox-'));
  const namespaces = ['unshare', '--mount', '--net', '--pid', '--kill-child'];
  const start = ['sh', '-ec', START, root, served, folder, process.execPath];
  const holder = spawn('setpriv', ['--pdeathsig', 'KILL', ...namespaces, ...start], { stdio: 'inherit' });
  const init = await waitFor('the sandbox to start', async () => {
    const pid = (await readFile(`/proc/${holder.pid}/task/${holder.pid}/children`, 'utf8')).trim();
    return (await readFile(`/proc/${pid}/comm`, 'utf8')) === 'sleep\n' && pid;
  });
  const enter: Argv = ['nsenter', `--target=${init}`, '--mount', '--net', '--pid', '--', 'env', '-i'];
  const sandbox: Sandbox = {
    attempt: (argv, stdin) =>
      attempt([...enter, 'HOME=/root', 'PATH=/usr/sbin:/usr/bin', ...argv], { stdin, timeoutMs: 600_000 }),
    run: async (script) =>
      requireSuccess(script, await sandbox.attempt(['bash', '-e', '-o', 'pipefail', '-c', script])),
    async close() {
      holder.kill('SIGKILL');
      await once(holder, 'exit');
      await rm(folder, { recursive: true });
    },
  };
  return sandbox;
}
