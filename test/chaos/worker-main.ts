// A real worker in a process of its own, whose world is at the other end of a pipe: worker-main.ts ADDRESS [SABOTAGE]
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createActivities } from '../../src/activities/index.ts';
import { BelayError } from '../../src/domain/errors.ts';
import { WORKFLOW_BUNDLE_PATH } from '../../src/worker/built.ts';
import { TUNING } from '../../src/worker/cluster-worker.ts';
import { SABOTAGES } from './sabotage.ts';
import { TASK_QUEUE, type Answer, type Question } from './wire.ts';

const [address, sabotage] = process.argv.slice(2);
const waiting = new Map<number, (answer: Answer) => void>();
let asked = 0;

process.on('message', (answer: Answer) => waiting.get(answer.id)(answer));
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

async function ask(method: string, inputs: unknown[] = [], node?: string) {
  const { workflowExecution, activityId, activityType } = Context.current().info;
  const id = ++asked;
  const asker = { workflowId: workflowExecution.workflowId, activityId, activityType };
  const { result, error } = await new Promise<Answer>((resolve) => {
    waiting.set(id, resolve);
    process.send({ id, asker, method, node, inputs } satisfies Question);
  });
  waiting.delete(id);
  if (error)
    throw error.kind ? new BelayError(error.kind, error.message, error.details) : new Error(error.message);
  return result;
}

/** Like a driver, it sends nothing once its signal has fired. */
function remote(path: string, signal: AbortSignal, node?: string) {
  const call = async (...inputs: unknown[]) => (signal.throwIfAborted(), ask(path, inputs, node));
  return new Proxy(call, { get: (_, name: string) => remote(`${path}.${name}`, signal, node) });
}

const open = (signal: AbortSignal) => ({
  cluster: remote('cluster', signal),
  artifacts: remote('artifacts', signal),
  snapshotCopies: remote('snapshotCopies', signal),
  host: ({ name }) => remote('host', signal, name),
});

const whole = createActivities(open);
const activities = Object.entries({ ...whole, ...SABOTAGES[sabotage]?.activities(whole, open) }).map(
  ([name, run]) => [
    name,
    async (...inputs: unknown[]) => {
      await ask('begin');
      return run(...inputs).finally(() => ask('end'));
    },
  ],
);

Runtime.install({
  logger: new DefaultLogger('WARN', ({ message, meta }) => {
    if (/workflow/i.test(message) && meta?.error) process.send({ fault: `${message}: ${meta.error.stack}` });
  }),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
});
const worker = await Worker.create({
  ...TUNING,
  connection: await NativeConnection.connect({ address }),
  taskQueue: TASK_QUEUE,
  workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH },
  activities: Object.fromEntries(activities),
});
await worker.run();
