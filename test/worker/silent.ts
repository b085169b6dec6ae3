import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import type { StateFolder } from './state-folder.ts';

/** The address of a server of the test's own, which hangs up on every caller. */
export async function silentAddress(): Promise<string> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Enough for a worker to start on. */
export async function kubeconfigIn(folder: StateFolder): Promise<string> {
  const kubeconfig = {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test' } }],
    clusters: [{ name: 'test', cluster: { server: `https://${await silentAddress()}` } }],
  };
  return folder.write('kubeconfig', JSON.stringify(kubeconfig));
}
