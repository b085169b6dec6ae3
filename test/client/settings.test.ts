/** The built command, against a fake API. */
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { builtPath } from '../../src/worker/built.ts';
import { base64 } from '../drivers/kubernetes/certificates.ts';
import { FakeApi } from '../drivers/kubernetes/fake-api.ts';
import { kubeconfigOf, scratchFile, SERVER } from '../drivers/kubernetes/harness.ts';

const TO = ['--to', '1.34.3'];

async function cluster(kubeconfigName = 'kubernetes', uid = 'uid-1') {
  const api = new FakeApi(SERVER);
  api.put('/api/v1/namespaces', { metadata: { name: 'kube-system', uid } });
  const server = await api.listen();
  onTestFinished(() => api.close());
  const endpoint = { server, 'certificate-authority-data': base64(SERVER.cert) };
  const kubeconfig = scratchFile('config', stringify(kubeconfigOf(kubeconfigName, endpoint)));
  const folder = dirname(kubeconfig);
  const env = { HOME: folder, BELAY_HOME: join(folder, 'state') };

  const run = (...words: string[]) =>
    new Promise<{ status: unknown; stdout: string; said: string }>((resolve) => {
      const args = [builtPath('client/main.js'), ...words, '--kubeconfig', kubeconfig];
      execFile(process.execPath, args, { env, cwd: folder }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, said: (stderr + stdout).replace(/\s+/g, ' ') }),
      );
    });
  const file = (yaml: string) => {
    writeFileSync(join(folder, 'belay.yaml'), yaml);
    return ['-f', 'belay.yaml'];
  };
  const nameBy = async (...words: string[]) =>
    JSON.parse((await run(...words, '-o', 'json')).stdout).cluster.name;
  return { run, file, nameBy };
}

describe("a cluster's name", () => {
  it.each(['kubernetes', 'cluster.local'])('differs between two clusters called %s', async (stock) => {
    const [one, other] = [await cluster(stock, 'uid-1'), await cluster(stock, 'uid-2')];
    expect(await one.nameBy('plan', ...TO)).toBe(`${stock}-4a49ac`);
    expect(await other.nameBy('status')).toBe(`${stock}-afaec2`);
  });

  it("is belay.yaml's in every command", async () => {
    const { file, nameBy } = await cluster();
    const named = file('name: prod eu');
    expect(await nameBy('plan', ...TO, ...named)).toBe('prod eu');
    expect(await nameBy('doctor', ...named)).toBe('prod eu');
    expect(await nameBy('status', ...named)).toBe('prod eu');
  });
});

describe('a setting of belay.yaml that would not count', () => {
  it('is named where a flag replaces its list, and by a repair', async () => {
    const { run, file } = await cluster();
    const spared = file('limit: ["!db"]');
    expect((await run('plan', ...TO, ...spared, '--limit', 'workers')).said).toContain(
      'belay.yaml:1: limit: --limit replaces this list, so these do not count: !db',
    );
    expect((await run('doctor', ...spared)).said).toContain('a repair does not follow limit');
  });
});
