// Hooks, health gates and webhooks: real scripts and servers, around a simulated cluster.
import { readFileSync, writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { describe, expect, it } from 'vitest';
import { written } from '../../config/inventory/support.ts';
import { endpoint } from '../../support/endpoint.ts';
import { client, eventually, FROM, Stage, TO } from '../harness.ts';

const onWorker = (script: string, fields = {}) => [{ on: 'worker', script, ...fields }];
const onW1 = (script: string) => `[ $BELAY_NODE != w1 ] || { ${script}; }`;

function logged(more: Record<string, string> = {}) {
  const file = written('');
  const line = onW1(`echo $BELAY_HOOK $BELAY_RESULT >>${file}`);
  const points = ['beforeDrain', 'afterUpgrade', 'afterUncordon'];
  return {
    hooks: Object.fromEntries(
      points.map((point) => [point, onWorker(`${line}\n${onW1(more[point] ?? 'true')}`)]),
    ),
    lines: () => readFileSync(file, 'utf8').trim().split('\n'),
  };
}

describe('hooks', () => {
  it('on the node run at their places', async () => {
    const stage = new Stage({ workers: 1 });
    const hook = [{ on: 'node', script: 'true' }];
    await (
      await stage.start({ hooks: { beforeDrain: hook, afterUpgrade: hook, afterUncordon: hook } })
    ).ending();
    const relevant = (node: string) =>
      stage.changesOn(node).filter((change) => /hook|cordon|kubeadm|start-kubelet/.test(change));
    expect(relevant('w1').join(' ')).toBe(
      'hook-beforeDrain-0 cordon kubeadm start-kubelet hook-afterUpgrade-0 uncordon hook-afterUncordon-0',
    );
    expect(relevant('cp1').slice(0, 2)).toEqual(['hook-beforeDrain-0', 'kubeadm']);
  });

  it.each([
    ['beforeDrain', { left: 'serving' }, FROM, ['beforeDrain', 'afterUncordon unchanged']],
    [
      'afterUpgrade',
      { result: 'rolled-back' },
      FROM,
      ['beforeDrain', 'afterUpgrade', 'afterUncordon rolled-back'],
    ],
    ['afterUncordon', { left: 'upgraded' }, TO, ['beforeDrain', 'afterUpgrade', 'afterUncordon upgraded']],
  ])('that fail at %s halt the rollout, with the node in service', async (point, outcome, version, ran) => {
    const stage = new Stage();
    const { hooks, lines } = logged({ [point]: 'echo no quorum; exit 1' });
    const upgrade = await stage.start({ hooks });
    expect(await upgrade.haltsOn('w1')).toMatchObject({
      ...outcome,
      failure: { id: 'hook-failed', seen: ['no quorum'] },
    });
    expect([stage.versions, stage.cordoned, lines()]).toEqual([[TO, version, FROM], [], ran]);
  });

  it('that fail stop a rollback of all at its first node', async () => {
    const stage = new Stage({ workers: 3 });
    const upgrade = await stage.start({
      hooks: { afterUncordon: onWorker('[ $BELAY_RESULT = upgraded ] && [ $BELAY_NODE != w3 ]') },
      maxFailures: 5,
    });
    await upgrade.haltsOn('w3');
    await upgrade.signal('rollback', { all: true });
    await eventually(async () =>
      expect(await upgrade.haltsOn('w3')).toMatchObject({ result: 'rolled-back' }),
    );
    expect(stage.versions).toEqual([TO, TO, TO, FROM]);
  });

  it('run around the rollback of a node that serves, and fails its proof at a retry', async () => {
    const stage = new Stage();
    const { hooks, lines } = logged({ afterUncordon: '[ $BELAY_RESULT = rolled-back ]' });
    const upgrade = await stage.start({ hooks, deadlinesMs: { prove: 1500 } });
    expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'upgraded' });
    stage.node('w1').kubelet.healthy = false;
    await upgrade.signal('retry', 'w1');
    await eventually(async () =>
      expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back' }),
    );
    expect(lines().slice(3)).toEqual(['beforeDrain', 'afterUncordon rolled-back']);
  });

  it('run before the drain of a node whose last visit was terminated before its cordon', async () => {
    const stage = new Stage({ workers: 1 });
    const { hooks, lines } = logged();
    const open = written('');
    const gates = [{ kind: 'command', script: onW1(`test -s ${open}`) }];
    const upgrade = await stage.start({ hooks, gates });
    await eventually(async () => {
      const visit = client.workflow.getHandle(`${upgrade.id}/workers/w1`);
      expect((await visit.describe()).memo.progress.step).toBe('health');
      await visit.terminate();
    });
    expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'unproved' });
    writeFileSync(open, 'yes');
    await upgrade.signal('retry', 'w1');
    expect([await upgrade.ending(), lines()[0]]).toEqual(['done', 'beforeDrain']);
  });

  it('have a deadline', async () => {
    const hooks = { beforeDrain: onWorker('sleep 600', { deadlineMs: 1000 }) };
    const upgrade = await new Stage().start({ hooks });
    expect((await upgrade.haltsOn('cp1')).failure.message).toContain('did not end within 1s');
  });

  it('get to undo their work after an abort', async () => {
    const stage = new Stage();
    stage.node('w1').plant('drain-blocked');
    const { hooks, lines } = logged();
    const upgrade = await stage.start({ hooks });
    await stage.until('w1 cordon');
    await upgrade.signal('abort');
    expect([await upgrade.ending(), lines()]).toEqual([
      'aborted',
      ['beforeDrain', 'afterUncordon unchanged'],
    ]);
    stage.expectNoMark();
  });

  it('that break the node do not get it into service', async () => {
    const stage = new Stage({ workers: 1 });
    stage.node('w1').heldSteps.add('hook-afterUpgrade-0');
    const upgrade = await stage.start({
      hooks: { afterUpgrade: [{ on: 'node', script: 'true' }] },
      deadlinesMs: { prove: 1000 },
    });
    await stage.until('w1 hook-afterUpgrade-0');
    stage.node('w1').kubelet.healthy = false;
    stage.node('w1').heldSteps.clear();
    expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back', failure: { step: 'prove' } });
  });
});

it('each health gate holds the next node, and says why', async () => {
  const stage = new Stage({ workers: 1 });
  const file = written('HEALTH_WARN');
  const series = (result: object[]) =>
    JSON.stringify({ status: 'success', data: { resultType: 'vector', result } });
  const [http, prometheus] = [
    await endpoint({ status: 503 }),
    await endpoint({ status: 200, body: series([]) }),
  ];
  const upgrade = await stage.start({
    deadlinesMs: { health: 300 },
    gates: [
      { kind: 'command', script: `cat ${file}; grep -q OK ${file}` },
      { kind: 'http', url: http.url },
      { kind: 'prometheus', url: prometheus.url, query: 'a{b="&"} == 0' },
    ],
  });
  for (const [why, open] of [
    ['is closed: HEALTH_WARN', () => writeFileSync(file, 'OK')],
    ['it answers 503', () => (http.answer.status = 204)],
    ['it matches no series', () => (prometheus.answer.body = series([{}]))],
  ] as const) {
    await eventually(async () => expect((await upgrade.haltsOn('cp1')).failure.message).toContain(why));
    expect(stage.site.changes).toEqual([]);
    open();
    await upgrade.signal('retry', 'cp1');
  }
  expect(await upgrade.ending()).toBe('done');
  expect(new URL(prometheus.requests[0].url, 'http://a').searchParams.get('query')).toBe('a{b="&"} == 0');
});

it('webhooks hear of the start, an approval, a halt and the end once each, while another hangs', async () => {
  const stage = new Stage({ workers: 1 });
  stage.node('w1').plant('kubelet-unhealthy');
  const [dead, plain, slack] = [await endpoint({}), await endpoint(), await endpoint()];
  const at = ({ url }) => ({ file: written(`${url}/s3cret\n`) });
  const upgrade = await stage.start({
    approval: { drain: 'canaries' },
    deadlinesMs: { prove: 1000, cleanup: 600_000 },
    notify: [
      { url: at(dead), format: 'json' },
      { url: at(plain), format: 'json' },
      { url: at(slack), format: 'slack', events: ['halted'] },
    ],
  });
  await upgrade.reaches('awaiting-approval');
  await upgrade.signal('set', { maxUnavailable: 2 });
  await upgrade.signal('approve', 'w1');
  await upgrade.haltsOn('w1');
  await upgrade.signal('abort');
  expect(await upgrade.ending()).toBe('aborted');

  await eventually(() => expect([plain.requests.length, slack.requests.length]).toEqual([4, 1]));
  const notices = plain.requests.map(({ body }) => JSON.parse(body)).sort((a, b) => a.number - b.number);
  expect(notices).toMatchObject([
    { event: 'started', upgradeId: upgrade.id, from: FROM, to: TO },
    { event: 'approval-needed', nodes: ['w1'] },
    { event: 'halted', nodes: ['w1'], done: 1, total: 2 },
    { event: 'ended', state: 'aborted' },
  ]);
  expect(JSON.parse(slack.requests[0].body).text).toMatch(/has halted.*\nw1: prove: .*\nrolled back/s);
  const notice = client.workflow.getHandle(`${upgrade.id}/notice/1-started`);
  expect((await notice.describe()).status.name).toBe('RUNNING');
  const payloads = historyToJSON(await notice.fetchHistory()).match(/(?<="data": ?")[^"]+/g);
  expect(payloads.map((data) => atob(data)).join()).toMatch(/^(?!.*s3cret).*"file"/s);
});

it('an abort ends a rollback of all that waits at a health gate, with its node untouched', async () => {
  const stage = new Stage();
  const gate = await endpoint();
  const upgrade = await stage.start({ gates: [{ kind: 'http', url: gate.url }], approval: { drain: 'all' } });
  for (const name of ['cp1', 'w1']) await upgrade.signal('approve', name);
  await eventually(async () =>
    expect((await upgrade.status()).reason).toBe('waiting for approval to drain w2'),
  );
  gate.answer.status = 503;
  await upgrade.signal('rollback', { all: true });
  await eventually(() => expect(gate.requests.length).toBeGreaterThan(2));
  await upgrade.signal('abort');
  expect([await upgrade.ending(), stage.versions]).toEqual(['aborted', [TO, TO, FROM]]);
  stage.expectNoMark();
});

describe('a rollback that waits for a node that is down', () => {
  async function waiting(command: unknown) {
    const stage = new Stage({ workers: 2 });
    const gate = await endpoint();
    const upgrade = await stage.start({
      gates: [{ kind: 'http', url: gate.url }],
      approval: { drain: 'all' },
    });
    for (const name of ['cp1', 'w1']) await upgrade.signal('approve', name);
    await eventually(async () => expect((await upgrade.status()).reason).toMatch(/approval to drain w2/));
    gate.answer.status = 503;
    stage.node('w2').kubelet.healthy = false;
    await upgrade.signal('rollback', command);
    await eventually(async () => {
      const { workflowId } = (await upgrade.status()).nodes[1].visit;
      expect((await client.workflow.getHandle(workflowId).describe()).memo.progress.step).toBe('gate');
    });
    return { stage, upgrade };
  }

  it('goes ahead under a larger maxUnavailable', async () => {
    const { upgrade } = await waiting('w1');
    await upgrade.signal('set', { maxUnavailable: 2 });
    expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back' });
  });

  it('remembers an abort when it comes to a closed health gate', async () => {
    const { stage, upgrade } = await waiting({ all: true });
    await upgrade.signal('abort');
    await upgrade.reaches('aborting');
    stage.node('w2').kubelet.healthy = true;
    expect([await upgrade.ending(), stage.versions]).toEqual(['aborted', [TO, TO, FROM]]);
  });
});
