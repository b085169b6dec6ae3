import { expect, inject, it } from 'vitest';
import { belay } from '../support/belay.ts';
import { details, keep, newPage, shows, signal } from '../support/browser.ts';
import { Stage } from '../workflows/harness.ts';
import { haltedStory, MARKUP } from './story.ts';
import { TestFleet } from '../workflows/fleet/harness.ts';

/** As someone would who has only the Web UI's address. */
async function openCold(id: string) {
  const page = await newPage();
  await page.goto(inject('temporalUi'));
  await page.getByRole('link', { name: id, exact: true }).first().click();
  await page.getByText('open the tab User Metadata').waitFor();
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  return page;
}

it("the Web UI shows progress, each node's step and why it waits, and can pause and resume", async () => {
  const stage = new Stage({ workers: 11 });
  stage.node('w5').plant('drain-blocked');
  stage.node('w6').heldSteps.add('kubeadm');
  stage.node('w7').heldSteps.add('start-kubelet');
  const upgrade = await stage.launch({ maxUnavailable: 3 });
  await stage.until('w7 start-kubelet');

  const page = await openCold(upgrade.id);
  await shows(
    page,
    /5 of 12 nodes done.*w5: cordon and drain.*held by PodDisruptionBudget shop\/web.*w7: start kubelet/s,
  );
  await keep(page, 'web-ui');
  const link = await details(page).getByRole('link', { name: 'w5' }).getAttribute('href');
  expect(decodeURIComponent(link)).toBe(`/namespaces/default/workflows/${upgrade.id}/workers/w5`);

  await signal(page, 'pause');
  await shows(page, 'pausing: waiting for w5, w6, w7');
  stage.node('w5').faults.clear();
  for (const name of ['w6', 'w7']) stage.node(name).heldSteps.clear();
  await shows(page, /paused: waiting for resume.*8 of 12/s);
  await signal(page, 'resume');
  expect(await upgrade.ending()).toBe('done');
});

it("the Web UI and the report show a failure's cause as text, and the Web UI can retry", async () => {
  const { upgrade } = await haltedStory();
  const page = await openCold(upgrade.id);
  await shows(page, /halted.*w2: hook: .*seen: error: <img src=x .*rolled back/s);
  expect(await details(page).locator('img').count()).toBe(0);
  await signal(page, 'retry', '"w2"');
  expect(await upgrade.ending()).toBe('done');

  const report = await newPage();
  await report.setContent(await belay('report', upgrade.id, '-o', 'html'));
  expect(await report.locator('samp').innerText()).toBe(`error: ${MARKUP}`);
  expect(await report.locator('img, a, script, link').count()).toBe(0);
  expect(await report.locator('.lane .back').first().isVisible()).toBe(true);
  await keep(report, 'report');
});

it('the Web UI shows a failed addon, a soak and a loss, and steers through each to the report', async () => {
  const stage = new Stage({ workers: 1 });
  const net = stage.site.install('net', '1.0.0');
  net.broken.add('1.1.0');
  const ranges = { '1.0': '1.33', '1.1': '1.33-1.34' };
  const upgrade = await stage.launch({
    addons: { net: { chart: 'oci://charts.invalid/net', images: ['net/net'], ranges, versions: ['1.1.0'] } },
    controlPlaneSoakMs: 86_400_000,
    deadlinesMs: { prove: 8000 },
  });
  await upgrade.reaches('paused');
  const page = await openCold(upgrade.id);
  await shows(page, /paused.*DaemonSet kube-system\/net has 2 of 3 pods available.*net is back at 1\.0\.0/s);
  await keep(page, 'addon');
  net.broken.clear();
  await signal(page, 'resume');

  await shows(page, /soaking.*emulating 1\.33, soaks until/s);
  stage.node('w1').heldSteps.add('start-kubelet');
  await signal(page, 'commit');
  await stage.until('w1 start-kubelet');
  const [metrics] = stage.site.features;
  metrics.whyNot = 'no response';
  stage.node('w1').heldSteps.clear();
  expect(await upgrade.ending()).toBe('incomplete');

  const report = await newPage();
  await report.setContent(await belay('report', upgrade.id, '-o', 'html'));
  const text = await report.locator('body').innerText();
  expect(text).toContain('net 1.0.0 → 1.1.0');
  expect(text).toContain(`${metrics.name} no longer works: no response`);
  await keep(report, 'report-of-addon-and-loss');
});

it('the Web UI shows a fleet, and steers it and its clusters', async () => {
  const fleet = new TestFleet({
    test: { clusters: ['staging'], soakMs: 86_400_000 },
    production: { clusters: ['eu', 'us', 'asia'], width: 2, approval: true },
  });
  fleet.clusters.eu.node('w1').plant('kubelet-unhealthy');
  fleet.clusters.us.node('w1').plant('drain-blocked');
  await fleet.start();
  const page = await openCold(fleet.id);
  await shows(page, /soaking.*test soaks until/s);
  await signal(page, 'commit');
  await shows(page, 'the stage production waits for approval');
  await signal(page, 'pause');
  await signal(page, 'approve', '"production"');
  await shows(page, 'paused: waiting for resume');
  await signal(page, 'resume');

  await shows(page, /halting.*1 of 4 clusters done.*eu: halted.*us: running.*the upgrade of eu has halted/s);
  await keep(page, 'fleet');
  const link = await details(page).getByRole('link', { name: 'eu', exact: true }).getAttribute('href');
  expect(link).toBe(`/namespaces/default/workflows/${(await fleet.upgradeOf('eu')).id}`);
  await signal(page, 'abort', '"eu"');
  await shows(page, 'has ended as aborted');
  await signal(page, 'skip', '"eu"');
  await fleet.reaches('running', { asia: 'done', us: 'running' });
  await signal(page, 'abort');
  expect(await fleet.ending()).toBe('aborted');

  const report = await newPage();
  await report.setContent(await belay('fleet', 'report', '--id', fleet.id, '-o', 'html'));
  expect(await report.locator('body').innerText()).toMatch(/eu, w1: prove.*the fleet\sskip eu/s);
  await keep(report, 'fleet-report');
});
