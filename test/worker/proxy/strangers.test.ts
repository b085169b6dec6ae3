// Where the server has no network of its own, any account can use its ports past the proxy. These tests do.
import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import proto from '@temporalio/proto';
import { expect, it, onTestFinished } from 'vitest';
import { taskQueueOf } from '../../../src/domain/rollout/workflow.ts';
import { endProcess } from '../../../src/worker/local/process.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';
import { forbidNamespaces, innerAddressOf, ownersUpgrade } from './owner.ts';

const { CommandType } = proto.temporal.api.enums.v1;
const namespace = 'default';
const AT_FIRST_NODE = { approval: { drain: 'all' } } as const;

async function sharedMachine(tuning = {}) {
  const folder = new StateFolder();
  forbidNamespaces(folder);
  const owner = await ownersUpgrade(tuning);
  expect(folder.server().isolated).toBe(false);
  return { folder, owner, ...strangerAt(folder), taskQueue: { name: taskQueueOf(owner.site) } };
}

function strangerAt(folder: StateFolder) {
  const connection = Connection.lazy({ address: innerAddressOf(folder.server()) });
  onTestFinished(() => connection.close());
  const client = new Client({ connection });
  const events = async (id: string) => (await client.workflow.getHandle(id).fetchHistory()).events;
  const terminated = (id: string, reason: string) =>
    expect
      .poll(
        async () => (await events(id)).at(-1).workflowExecutionTerminatedEventAttributes?.reason,
        LONG_POLL,
      )
      .toContain(reason);
  const takeTask = (taskQueue: object) =>
    client.withDeadline(Date.now() + 60_000, () =>
      client.workflowService.pollWorkflowTaskQueue({ namespace, taskQueue }),
    );
  return { client, api: client.workflowService, events, terminated, takeTask };
}

it('reads no payload, memo, summary or failure', async () => {
  const { owner, api, events } = await sharedMachine();
  owner.site.machine('w1').plant('kubeadm-fails');
  await owner.serve();
  await owner.reaches('halted');
  const visit = `${owner.id}/workers/w1`;
  const { message } = (await owner.status()).nodes[1].outcome.failure;

  const all = async (workflows: typeof api) => {
    const execution = { workflowId: visit };
    const answers = await Promise.all([
      workflows.getWorkflowExecutionHistory({ namespace, execution: { workflowId: owner.id } }),
      workflows.getWorkflowExecutionHistory({ namespace, execution }),
      workflows.describeWorkflowExecution({ namespace, execution }),
      workflows.listWorkflowExecutions({ namespace }),
    ]);
    return answers.map((answer) => Buffer.from(answer.constructor.encode(answer).finish()).toString()).join();
  };
  const words = ['"startedBy"', '"deadlinesMs"', '"cordons"', '1.7.24', 'Run kubeadm', message];
  const readBy = async (workflows: typeof api) => {
    const text = await all(workflows);
    return words.filter((word) => text.includes(word));
  };
  expect(await readBy(api)).toEqual([]);
  expect(await readBy(owner.temporal.service.client.workflowService)).toEqual(words);
  expect((await events(visit)).length).toBeGreaterThan(10);
});

it("a stranger's signal, a copy of the owner's, and a cancellation are all ignored, also in a replay", async () => {
  const { folder, owner, client, api, events } = await sharedMachine(AT_FIRST_NODE);
  await owner.serve();
  await owner.reaches('awaiting-approval');
  await owner.handle.signal('resume');
  await owner.handle.signal('pause');
  await expect.poll(owner.commands, LONG_POLL).toEqual(['resume', 'pause']);

  const [{ input }] = (await events(owner.id)).flatMap(
    (each) => each.workflowExecutionSignaledEventAttributes ?? [],
  );
  const copy = { namespace, workflowExecution: { workflowId: owner.id }, input };
  await api.signalWorkflowExecution({ ...copy, signalName: 'resume' });
  await api.signalWorkflowExecution({ ...copy, signalName: 'abort' });
  const handle = client.workflow.getHandle(owner.id);
  await handle.signal('resume');
  await handle.signal('approve', 'cp1');
  await handle.signal('internal:report', { index: 0, round: 0, outcome: { result: 'upgraded' } });
  await handle.cancel();
  await owner.handle.signal('set', { maxUnavailable: 2 });
  await expect.poll(owner.commands, LONG_POLL).toEqual(['resume', 'pause', 'set']);
  expect(await owner.status()).toMatchObject({ state: 'paused', done: 0 });

  await owner.stopWorker();
  await endProcess(folder.server(), 0);
  await owner.temporal.reconnect();
  await owner.serve();
  const ownHandle = owner.temporal.service.client.workflow.getHandle(owner.id);
  for (const node of ['cp1', 'w1']) await ownHandle.signal('approve', node);
  await ownHandle.signal('resume');
  await owner.reaches('done');
  expect(await owner.commands()).toEqual(['resume', 'pause', 'set', 'approve', 'approve', 'resume']);
});

it("the owner's reset is refused, a read changes nothing, and a cancellation means abort", async () => {
  const { owner } = await sharedMachine(AT_FIRST_NODE);
  await owner.serve();
  await owner.reaches('awaiting-approval');
  const { client } = owner.temporal.service;
  const reset = { namespace, workflowExecution: { workflowId: owner.id }, workflowTaskFinishEventId: 4 };
  await expect(client.workflowService.resetWorkflowExecution(reset)).rejects.toThrow('would repeat steps');
  const { runId } = await owner.handle.describe();
  const { events } = await client.workflow.getHandle(owner.id, runId.toUpperCase()).fetchHistory();
  expect(events[0].workflowExecutionStartedEventAttributes.input.payloads).toHaveLength(1);

  await owner.handle.cancel();
  await owner.reaches('aborted');
});

it('runs no workflow that a stranger starts, copies or resets', async () => {
  const { owner, client, api, events, terminated, taskQueue } = await sharedMachine();
  await owner.serve();
  await owner.reaches('done');
  await owner.handle.result();
  const changes = [...owner.site.changes];
  const history = await events(owner.id);
  const { workflowType, input, memo } = history[0].workflowExecutionStartedEventAttributes;

  const [ownStart] = (await owner.handle.fetchHistory()).events;
  const request = JSON.parse(String(ownStart.workflowExecutionStartedEventAttributes.input.payloads[0].data));
  const { upgrade } = (await owner.handle.describe()).memo;
  await client.workflow.start('clusterUpgrade', {
    workflowId: 'forged',
    taskQueue: taskQueue.name,
    args: [request],
    memo: { upgrade },
  });
  await terminated('forged', 'its owner did not start it');

  const workflowTaskFinishEventId = history.find((each) => each.workflowTaskCompletedEventAttributes).eventId;
  const workflowExecution = { workflowId: owner.id };
  await api.resetWorkflowExecution({
    namespace,
    workflowExecution,
    workflowTaskFinishEventId,
    requestId: randomUUID(),
  });
  await terminated(owner.id, 'its owner did not start it');

  for (const workflowId of ['copied', owner.id]) {
    await api.startWorkflowExecution({
      namespace,
      workflowId,
      workflowType,
      taskQueue,
      input,
      memo,
      requestId: randomUUID(),
    });
    await terminated(workflowId, 'its owner did not start it');
  }
  expect(owner.site.changes).toEqual(changes);
  // A memo names the credentials and the inventory script that a worker is started with.
  for (const id of ['forged', 'copied'])
    expect((await owner.temporal.service.client.workflow.getHandle(id).describe()).memo).toEqual({});
});

it('runs no activity that a stranger schedules, even as a copy of one that the owner did', async () => {
  const { owner, client, api, events, terminated, taskQueue, takeTask } = await sharedMachine(AT_FIRST_NODE);
  await owner.serve();
  await owner.reaches('awaiting-approval');
  await owner.stopWorker();
  owner.site.lease = undefined;

  const [claim] = (await events(owner.id)).flatMap((each) => each.activityTaskScheduledEventAttributes ?? []);
  expect(claim.activityType.name).toBe('claimCluster');
  await client.workflow.getHandle(owner.id).signal('anything');
  const { taskToken } = await takeTask(taskQueue);
  const command = {
    commandType: CommandType.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
    scheduleActivityTaskCommandAttributes: claim,
  };
  await api.respondWorkflowTaskCompleted({ namespace, taskToken, commands: [command] });
  await owner.serve();

  await terminated(owner.id, 'it has an activity that its owner did not schedule');
  expect(owner.site.lease).toBeUndefined();
});

it("does not go on from a workflow task that a stranger's worker ran", async () => {
  const { owner, api, terminated, taskQueue, takeTask } = await sharedMachine();
  const { taskToken } = await takeTask(taskQueue);
  await api.respondWorkflowTaskCompleted({ namespace, taskToken });
  await owner.handle.signal('resume');
  await owner.serve();

  await terminated(owner.id, "a worker other than its owner's ran it");
  expect(await owner.status()).toMatchObject({ state: 'failed', done: 0 });
  expect(owner.site.changes).toEqual([]);
});

it('does not run a visit later whose start a stranger made fail', async () => {
  const { owner, client, api, events, terminated, taskQueue } = await sharedMachine();
  const workflowId = `${owner.id}/control-plane/cp1`;
  const squatter = await client.workflow.start('anything', { workflowId, taskQueue: 'unserved' });
  await owner.serve();
  const eventOf = async (kind: string) => (await events(owner.id)).find((each) => each[kind])?.[kind];
  await expect
    .poll(() => eventOf('startChildWorkflowExecutionFailedEventAttributes'), LONG_POLL)
    .toBeDefined();
  await squatter.terminate();
  await owner.reaches('halted');

  const { input, workflowType } = await eventOf('startChildWorkflowExecutionInitiatedEventAttributes');
  await api.startWorkflowExecution({
    namespace,
    workflowId,
    workflowType,
    taskQueue,
    input,
    requestId: randomUUID(),
  });
  await terminated(workflowId, 'its owner did not start it');
  expect(owner.site.changes).not.toContain('cp1 kubeadm');
});

async function heldInKubeadm() {
  const machine = await sharedMachine();
  const { owner, api } = machine;
  owner.site.machine('w1').heldSteps.add('kubeadm');
  await owner.serve();
  await expect.poll(() => owner.site.changes, LONG_POLL).toContain('w1 kubeadm');
  const workflowId = `${owner.id}/workers/w1`;
  const { pendingActivities } = await api.describeWorkflowExecution({ namespace, execution: { workflowId } });
  const step = { namespace, workflowId, activityId: pendingActivities[0].activityId };
  return { ...machine, step, changes: [...owner.site.changes] };
}

it("does not go on from a step that a stranger completes with another step's result", async () => {
  const { owner, api, events, terminated, step, changes } = await heldInKubeadm();
  const earlier = (await events(step.workflowId)).flatMap(
    (each) => each.activityTaskCompletedEventAttributes ?? [],
  );
  await api.respondActivityTaskCompletedById({ ...step, result: earlier.at(-1).result });

  await terminated(step.workflowId, 'completed one of its activities');
  await owner.reaches('halted');
  expect(owner.site.changes).toEqual(changes);
});

it("takes a stranger's failure for no verdict on the node", async () => {
  const { owner, api, step, changes } = await heldInKubeadm();
  const failure = {
    message: 'it is broken',
    applicationFailureInfo: { type: 'node-failed', nonRetryable: true },
  };
  await api.respondActivityTaskFailedById({ ...step, failure });

  await owner.reaches('halted');
  expect((await owner.status()).nodes[1].outcome).toMatchObject({ failure: { kind: 'undecided' } });
  expect(owner.site.changes).toEqual(changes);
});
