import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Reach } from '../../../src/worker/long-running/reach.ts';
import { base64, selfSigned } from '../../drivers/kubernetes/certificates.ts';
import { FakeApi } from '../../drivers/kubernetes/fake-api.ts';
import { kubeconfigOf } from '../../drivers/kubernetes/harness.ts';

it.each([
  ['its own UID', 'cluster-uid', undefined, true],
  ['another UID', 'other', expect.stringContaining('is another cluster'), false],
  ['the UID that it got while its certificates had expired', 'ca-0123', undefined, false],
])('an API that answers is judged for an operation with %s', async (_, uid, obstacle, confirmed) => {
  const identity = selfSigned('api');
  const api = new FakeApi(identity);
  const folder = mkdtempSync(join(tmpdir(), 'belay-reach-'));
  const kubeconfig = join(folder, 'config');
  const cluster = { server: await api.listen(), 'certificate-authority-data': base64(identity.cert) };
  writeFileSync(kubeconfig, JSON.stringify(kubeconfigOf('prod', cluster, { token: 'token' })));
  const reach = new Reach({ uid, name: 'prod' }, { kubeconfig });
  onTestFinished(() => (api.close(), rmSync(folder, { recursive: true }), reach.close()));

  expect([await reach.obstacle(), reach.confirmed]).toEqual([obstacle, confirmed]);
});
