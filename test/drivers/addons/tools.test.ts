// Against the real Helm. What needs a cluster is in the lab's addon-upgrades scenario.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { crdsIn } from '../../../src/drivers/addons/chart.ts';
import { AddonFiles } from '../../../src/drivers/addons/files.ts';
import { withHelm } from '../../../src/drivers/addons/helm.ts';
import { addonToolsOf } from '../../../src/drivers/addons/tools.ts';
import { ArtifactCache } from '../../../src/drivers/artifacts/cache.ts';
import { written } from '../../config/inventory/support.ts';
import { isInstalled } from '../../input/support/files.ts';
import { chartServer, packChart } from '../../support/charts.ts';

const { signal } = new AbortController();
const tools = () => addonToolsOf({ files: new AddonFiles() }, signal);
const object = (kind: string, name: string) => ({ apiVersion: 'v1', kind, metadata: { name } });

describe('manifests', () => {
  const TEXT =
    '# note\n---\napiVersion: v1\nkind: List\nitems: [{ apiVersion: v1, kind: Secret, metadata: { name: a } }]\n---\n';

  it('are read however they were saved, and not once they differ from the plan', async () => {
    const location = written(TEXT);
    const { objects, sha256 } = await tools().readManifests({ location });
    expect(objects).toEqual([object('Secret', 'a')]);
    writeFileSync(location, Buffer.from(`\ufeff${TEXT.replaceAll('\n', '\r\n')}`, 'utf16le'));
    expect((await tools().readManifests({ location })).objects).toEqual(objects);
    await expect(tools().readManifests({ location, sha256 })).rejects.toThrow(`had ${sha256} in the plan`);
  });

  it.each([
    ['', 'holds no object'],
    ['<html>hunter2</html>', 'object 1 lacks'],
    ['password: "hunter2', 'line 1 is not valid YAML'],
  ])('are refused, and not quoted, as %j', async (text, cause) => {
    const { message } = await tools()
      .readManifests({ location: written(text) })
      .catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain('hunter2');
  });
});

it('sends the operator to belay fetch for a chart that the mirror lacks', async () => {
  const folder = dirname(written(''));
  const cache = new ArtifactCache({ directory: folder, mirror: folder });
  onTestFinished(() => cache.close());
  const chart = { repository: 'https://charts.invalid', chart: 'net', version: '1.0.0' };
  await expect(new AddonFiles().fetch(chart, cache.artifacts(signal), signal)).rejects.toMatchObject({
    message: expect.stringContaining('the mirror has no file'),
    details: { remedy: expect.stringContaining('belay fetch') },
  });
});

it('finds the CRDs of a chart, but not those of a subchart that is turned off', async () => {
  const dependencies = ['kept', 'dropped'].map((name) => ({ name, condition: `${name}.enabled` }));
  const crd = (name: string) => [object('CustomResourceDefinition', name)];
  const archive = packChart(
    dirname(written('')),
    { name: 'net', version: '1.0.0', dependencies },
    {
      'values.yaml': [{ kept: { enabled: false }, dropped: { enabled: false } }],
      'crds/a.yaml': crd('a'),
      'crds/more/b.yml': crd('b'),
      'charts/kept/crds/c.yaml': crd('c'),
      'charts/dropped/crds/d.yaml': crd('d'),
    },
  );
  const crds = await withHelm(undefined, signal, (helm) =>
    crdsIn(helm, archive, { kept: { enabled: true } }),
  );
  expect(crds.map(({ metadata }) => metadata.name).sort()).toEqual(['a', 'b', 'c']);
});

describe.runIf(isInstalled('helm'))('with Helm', { timeout: 60_000 }, () => {
  it('reads a chart from a repository and from an OCI registry', async () => {
    const folder = dirname(written(''));
    const metadata = { name: 'net', version: '2.0.0', appVersion: '1.10', kubeVersion: '>=1.30.0-0' };
    packChart(folder, metadata, {});
    const server = chartServer(folder).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const host = `127.0.0.1:${server.address().port}`;

    const chart = { chart: 'net', repository: `http://${host}`, version: '2.0.0' };
    const facts = await tools().readChart(chart);
    expect(facts).toMatchObject(metadata);
    expect(await tools().readChart({ chart: `oci://${host}/charts/net`, version: '2.0.0' })).toEqual(facts);
    await expect(tools().readChart({ ...chart, version: '3.0.0' })).rejects.toThrow(
      'the chart net 3.0.0: helm pull has failed',
    );
  });

  it("keeps a release's values out of Helm's errors", async () => {
    const values = written('db: { password: hunter2 }');
    const failing = '{{ fail (printf "bad %s %s" .Values.db.password (b64enc .Values.db.password)) }}';
    const archive = packChart(
      dirname(values),
      { name: 'net', version: '1.0.0' },
      { 'templates/a.yaml': failing },
    );
    const { details } = await withHelm(undefined, signal, (helm) => {
      helm.hide({ db: { password: 'hunter2' } });
      return helm.read('helm template', [`--values=${values}`, archive]);
    }).catch((error) => error);
    expect(details.seen.join()).toContain('bad [redacted] [redacted]');
  });
});
